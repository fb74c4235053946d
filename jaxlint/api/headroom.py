"""Room on the stack. Following a call takes some twenty frames of the interpreter's own."""

from __future__ import annotations

import _thread
import sys
from collections.abc import Callable

# A caller may have raised the limit beyond what its own stack bears.
_BEARABLE_LIMIT = 3_000
_RECURSION_LIMIT = 40_000
# Python 3.11 crashes if its C stack runs out before that limit. Only what is used takes memory.
_STACK_BYTES = 64 << 20
# Just over half of a 512 kB chunk, in words.
_FRAME_SIZE = 33_000


def fits_this_stack(action: Callable[[], None]) -> bool:
    """Try an action under the usual recursion limit, which spares the cost of a thread."""
    if sys.getrecursionlimit() > _BEARABLE_LIMIT:
        return False
    try:
        _in_a_large_chunk(action)
    except RecursionError:
        return False
    return True


def on_a_large_stack(action: Callable[[], None]) -> None:
    """Run an action on a thread of its own, and wait for it."""
    errors: list[BaseException] = []
    finished = _thread.allocate_lock()
    finished.acquire()

    def run() -> None:
        limit = sys.getrecursionlimit()
        try:
            sys.setrecursionlimit(_RECURSION_LIMIT)
            _in_a_large_chunk(action)
        except BaseException as error:
            errors.append(error)
        finally:
            sys.setrecursionlimit(limit)
            finished.release()

    if not _start(run):
        # With the usual limit, deep roots stop early and are named as such.
        action()
        return
    finished.acquire()
    if errors:
        raise errors.pop()


def _start(run: Callable[[], None]) -> bool:
    usual = _thread.stack_size(_STACK_BYTES)
    try:
        _thread.start_new_thread(run, ())
    except RuntimeError:
        return False
    finally:
        _thread.stack_size(usual)
    return True


def _in_a_large_chunk(action: Callable[[], None]) -> None:
    """CPython keeps frames in 16 kB chunks, and asks the system for one each time that a call
    crosses into the next. A frame that claims to be huge gets a chunk with room for its callees.
    """
    action()


_in_a_large_chunk.__code__ = _in_a_large_chunk.__code__.replace(co_stacksize=_FRAME_SIZE)
