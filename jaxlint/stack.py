"""Runs deeply recursive work on a stack of its own, under a recursion limit of its own."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

# For an analysis, in which following a call takes some twenty frames of the interpreter's own.
RECURSION_LIMIT = 40_000
# Python 3.11 crashes if the C stack runs out before the recursion limit is reached, so the thread
# gets a large stack. Only the pages that are touched take memory.
_STACK_BYTES = 64 << 20


def on_a_fresh_stack(action: Callable[[], Result], limit: int) -> Result:
    """Run an action on a new thread, where it may go `limit` calls deep, and wait for it."""
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        usual = sys.getrecursionlimit()
        try:
            # All threads share the limit, and lowering it could crash one that is deeper already.
            # So a limit that is too high stays, and the surplus is used up by empty calls.
            sys.setrecursionlimit(max(limit, usual))
            results.append(_with_room(max(usual - limit, 0), action))
        except BaseException as error:
            errors.append(error)
        finally:
            sys.setrecursionlimit(usual)

    thread = threading.Thread(target=run, daemon=True)
    usual_size = threading.stack_size(_STACK_BYTES)
    try:
        thread.start()
    except RecursionError:
        raise
    except RuntimeError:
        # No thread could be started: run here, under the caller's own limit.
        return action()
    finally:
        threading.stack_size(usual_size)
    thread.join()
    if errors:
        raise errors.pop()
    return results.pop()


def _with_room(depth: int, action: Callable[[], Result]) -> Result:
    """Python keeps frames in blocks of 16 kB, which it maps and unmaps as the depth goes to and
    fro. This frame asks for so much that its block, twice its size, holds all those above it."""
    return _below(depth, action)


_with_room.__code__ = _with_room.__code__.replace(co_stacksize=1 << 18)


def _below(depth: int, action: Callable[[], Result]) -> Result:
    return _below(depth - 1, action) if depth else action()
