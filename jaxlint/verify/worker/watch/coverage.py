"""Line coverage, through `sys.settrace`, of the files that fixes change."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .. import journal
from ..journal import job
from ..protocol import Line

Tracer = Callable[[FrameType, str, Any], Any]


class _Thread(threading.local):
    def __init__(self) -> None:
        # Each line that runs is added to all of these.
        self.open: list[set[Line]] = []


_thread = _Thread()
# A hook for each call in those files. It may return a local trace function for that frame.
on_call: Callable[[FrameType], Tracer | None] | None = None


def start() -> None:
    """Trace from now on, in new threads too."""
    if on_call:
        sys.settrace(_trace)
        threading.settrace(_trace)


@contextlib.contextmanager
def collecting(lines: set[Line], wanted: bool = True) -> Iterator[None]:
    if not (job["edited"] and wanted):
        yield
        return
    # The program may have a tracer of its own, such as a coverage tool's.
    previous = sys.gettrace()
    sys.settrace(_trace)
    _thread.open.append(lines)
    try:
        yield
    finally:
        _thread.open.pop()
        sys.settrace(previous)


@functools.cache
def _is_edited(filename: str) -> bool:
    return journal.project_file(filename) in job["edited"]


def _trace(frame: FrameType, event: str, argument: Any) -> Tracer | None:
    if not _is_edited(frame.f_code.co_filename):
        return None
    listener = on_call(frame) if on_call else None
    if not (listener or _thread.open):
        return None

    def on_event(frame: FrameType, event: str, argument: Any) -> Tracer:
        for lines in _thread.open:
            lines.add(journal.line_of(frame))
        if listener:
            listener(frame, event, argument)
        return on_event

    return on_event(frame, event, argument)
