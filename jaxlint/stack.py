"""Runs deeply recursive work on a stack of its own, under a recursion limit of its own."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

# Python 3.11 crashes if its C stack runs out before the limit. Only what is used takes memory.
_STACK_BYTES = 64 << 20
# A caller may have raised the limit beyond what its own stack bears.
_BEARABLE_LIMIT = 3_000


def fits_this_stack(action: Callable[[], object]) -> bool:
    """Try an action under the usual recursion limit, which spares the cost of a thread."""
    if sys.getrecursionlimit() > _BEARABLE_LIMIT:
        return False
    try:
        action()
    except RecursionError:
        return False
    return True


def on_a_fresh_stack(action: Callable[[], Result], limit: int) -> Result:
    """Run an action on a new thread, where it may go `limit` calls deep, and wait for it."""
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        usual = sys.getrecursionlimit()
        try:
            # The limit is every thread's, and lowering it could crash one that is deeper already.
            sys.setrecursionlimit(max(limit, usual))
            results.append(_below(max(usual - limit, 0), action))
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
        # Where no thread can be had, the caller's limit is the one that counts.
        return action()
    finally:
        threading.stack_size(usual_size)
    thread.join()
    if errors:
        raise errors.pop()
    return results.pop()


def _below(depth: int, action: Callable[[], Result]) -> Result:
    return _below(depth - 1, action) if depth else action()
