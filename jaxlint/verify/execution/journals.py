"""Reads the events that the workers write, and tells what they show."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence

from jaxlint.verify.worker import protocol
from jaxlint.verify.worker.protocol import Event, Function, Target


class Journals:
    """The journals in a folder, one for each process, read as they grow."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._offsets: dict[str, int] = {}
        self._events: dict[str, list[Event]] = {}

    def read(self) -> list[Event]:
        """The events that are new."""
        news = []
        for name in os.listdir(self._folder):
            if not name.endswith(".jsonl"):
                continue
            with open(os.path.join(self._folder, name), "rb") as file:
                file.seek(self._offsets.get(name, 0))
                whole = file.read().rpartition(b"\n")[0]
            for line in whole.split(b"\n") if whole else ():
                self._offsets[name] = self._offsets.get(name, 0) + len(line) + 1
                event: Event = json.loads(line, object_hook=_with_tuples)
                if event["kind"] != "busy":
                    self._events.setdefault(name, []).append(event)
                news.append(event)
        return news

    def events(self) -> list[Event]:
        return [event for name in sorted(self._events) for event in self._events[name]]


def _with_tuples(fields: dict[str, object]) -> dict[str, object]:
    """Lines and frames are tuples, which JSON turned to lists."""
    for name, value in fields.items():
        if isinstance(value, list) and name in ("line", "blames") and value:
            fields[name] = tuple(value) if isinstance(value[-1], int) else value
        elif isinstance(value, list) and name in ("lines", "wraps", "frames"):
            fields[name] = [tuple(item) if isinstance(item, list) else item for item in value]
    return fields


def is_reached(target: Target, events: Sequence[Event]) -> bool:
    """Whether the function has compiled, or has raised on arguments that the project gave it."""
    return any(
        protocol.matches(target, function)
        for event in events
        if event["kind"] == "compiled"
        or (event["kind"] == "call" and "fault" in event and not event.get("doubt"))
        if "caught" not in event
        for function in [event["function"], *event["inner"]]
    )


def is_uncaught(event: Event) -> bool:
    """Whether an event is an exception that went on to stop a task or a test."""
    return "fault" in event and "caught" not in event and event["kind"] not in ("host", "exit")


def interrupted(events: Sequence[Event], lost: int) -> Function | None:
    """The function that was being called when the process at this event was lost."""
    task, steps = events[lost]["task"], ("enter", "call", "compiled")
    own = [event for event in events[:lost] if event["task"] == task and event["kind"] in steps]
    return own[-1]["function"] if own and own[-1]["kind"] == "enter" else None


def breakdowns(events: Sequence[Event]) -> list[int]:
    """The indices of crashes, hangs within a call, and exceptions outside any watched call."""
    return [
        position
        for position, event in enumerate(events)
        if event["kind"] in ("fault", "lost")
        if not event.get("timed_out") or interrupted(events, position)
    ]


def settled(events: Sequence[Event]) -> list[Event]:
    """Deduplicate: a fault is logged before the retry without jit and after it. Keep the later."""
    return [
        event
        for event, after in zip(events, [*events[1:], None], strict=False)
        if not (
            event["kind"] == "call"
            and "fault" in event
            and after
            and all(after.get(key) == event.get(key) for key in ("kind", "fault", "index", "task"))
        )
    ]
