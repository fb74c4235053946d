"""Generators run to their end at once, but a fault in one counts only when it is consumed."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from jaxlint.engine.core.exceptions import ancestors
from jaxlint.engine.core.state import Run
from jaxlint.events import Crossed
from jaxlint.values import Generator, Seq, Value


def defer(run: Run, items: Seq, marks: list[int]) -> Seq:
    """Set aside a generator's events. `marks` counts the events at its start and at each item."""
    start, events = marks[0], run.events
    if len(events) == start:
        return items
    steps = [
        [event for event in events[first:last] if not isinstance(event, Crossed)]
        for first, last in pairwise([*marks, len(events)])
    ]
    if not any(steps):
        return items
    events[start:] = [event for event in events[start:] if isinstance(event, Crossed)]
    # A remembered call would not report again, and these reports may never be made.
    run.memo.clear()
    run.has_generators = True
    return Generator(items, steps)


def advance(run: Run, value: Value, count: int | None = None) -> None:
    """Report what happens on the way to the next few items of a generator, or to its end."""
    if not isinstance(value, Generator) or run.muted:
        return
    context, steps = run.context, value.steps[:count]
    del value.steps[:count]
    for event in (event for step in steps for event in step):
        if event.raises and not context.catching.isdisjoint(ancestors(event.raises)):
            run.caught += 1
        else:
            event.confidence = min(event.confidence, context.doubt)
            run.events.append(event)


def exhaust(run: Run, values: Iterable[Value]) -> None:
    for value in values:
        advance(run, value)


def driven_by(source: Value, items: Seq) -> Seq:
    """An iterator that takes one item from another for each of its own."""
    return Generator(items, source.steps) if isinstance(source, Generator) else items
