"""Signals: SIGTERM and SIGHUP unwind the stack as Ctrl-C does, and critical sections defer all."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator

_TERMINATING = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


def unwind_on_termination() -> None:
    """Let a cancelled job or a closed terminal run the clean-up that Ctrl-C does."""

    def interrupt(number: int, _: object) -> None:
        raise KeyboardInterrupt

    for number in _TERMINATING:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupt)


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """A signal that arrives within the block takes effect once the block is done."""
    received: list[int] = []
    numbers = [signal.SIGINT, *_TERMINATING]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    handlers = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for first in received[:1]:
            signal.raise_signal(first)
