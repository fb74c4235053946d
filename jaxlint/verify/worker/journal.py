"""This process's job, and its journal: the JSON Lines log of events that the runner reads."""

from __future__ import annotations

import functools
import json
import os
import time
from types import FrameType

from .protocol import COMMAND, JOB, NOTEBOOK_CODE, Event, Inputs, Job, Line

with open(os.environ[JOB], encoding="utf-8") as _file:
    job: Job = json.load(_file)

task = COMMAND
inputs: Inputs = "recorded"
# While arguments are being tried out, events gather here, and only the best try is written.
held: list[Event] | None = None

_started = time.time_ns()
_PREFIX = job["copy"] + os.sep


def emit(event: Event) -> None:
    event.setdefault("task", task)
    event.setdefault("inputs", inputs)
    event.setdefault("time", time.time())
    if held is not None and event["kind"] not in ("alive", "denied"):
        held.append(event)
        return
    # Opened afresh each time: the user's code may fork, close descriptors or be killed.
    path = os.path.join(job["output"], f"{_started}-{os.getpid()}.jsonl")
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    try:
        os.write(descriptor, json.dumps(event).encode() + b"\n")
    finally:
        os.close(descriptor)


@functools.cache
def project_file(filename: str) -> str | None:
    """A code object's file as a path within the project, or None if it is not the project's."""
    # Cython gives its frames the path that their source had where the library was built.
    if filename.endswith((".pyx", ".pxd", ".pxi")) or not os.path.isfile(filename):
        return None
    path = os.path.realpath(filename)
    if not path.startswith(_PREFIX) or f"{os.sep}site-packages{os.sep}" in path[len(_PREFIX) - 1 :]:
        return None
    return path[len(_PREFIX) :].removesuffix(NOTEBOOK_CODE)


def project_frames(frame: FrameType | None) -> list[FrameType]:
    """The project's frames from this one outward."""
    found = []
    while frame is not None:
        if project_file(frame.f_code.co_filename):
            found.append(frame)
        frame = frame.f_back
    return found


def line_of(frame: FrameType) -> Line:
    return project_file(frame.f_code.co_filename) or "", frame.f_lineno or 1
