"""Writes to objects: certain or not, and whether they let a tracer out of its trace."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Frame
from jaxlint.engine.core.lattice import (
    NO_KEY,
    capped,
    element,
    from_constant,
    join,
    key_of,
    sort_of_scalar,
    storable,
    tracers_in,
)
from jaxlint.engine.core.state import Run
from jaxlint.events import Escaped, Event
from jaxlint.values import UNKNOWN, Confidence, Dict, Instance, Mutable, Seq, Tracer, Value

MAX_ITEMS = 64


class OutOfSight(list[Value]):
    """The objects that were handed to code which cannot be seen, and may come back as unknown."""


def touch(frame: Frame, node: ast.AST | None, target: Mutable, value: Value = UNKNOWN) -> bool:
    """Note that a value is written into an object, and tell whether the write is certain."""
    run = frame.run
    _note_write(run, target)
    if target.born <= run.settled and not run.muted and target not in run.changing:
        # Any function may read what a module holds.
        run.forget()
        if isinstance(target, (Seq, Dict)) and target in frame.scope.module.scope.vars.values():
            run.changing.add(target)
    trace = run.context.trace
    if node is not None and trace is not None and target.born < trace.born:
        for tracer in tracers_in(value):
            if target.born < tracer.trace.born and not tracer.trace.finished:
                event = tracer.trace.escapes[tracer] = Escaped(tracer)
                event.holder = target
                frame.emit(node, event, tracer)
                run.leaked = True
    return target.born >= run.context.fork and target not in run.plural


def _note_write(run: Run, target: Mutable) -> None:
    run.written.append(target)
    if target.born < run.oldest_write:
        run.oldest_write = target.born


def settle_escapes(events: list[Event]) -> None:
    """At the end of an analysis, excuse the stores that were undone or cannot be seen again."""
    for event in events:
        if isinstance(event, Escaped) and event.holder is not None:
            holder = event.holder
            slots = getattr(holder, "vars", None) or getattr(holder, "attributes", None)
            held = tracers_in(holder if slots is None else Dict(slots), objects=True)
            trace, outer = event.value.trace, event.value.trace.parent
            # In `jit(grad(f))`, what `f` is given is a copy that nothing else can reach.
            is_a_copy = outer and outer.depth == trace.depth and holder.born >= outer.born
            if is_a_copy or all(tracer.trace is not trace for tracer in held):
                event.confidence = Confidence.GUARDED


def put(
    frame: Frame,
    node: ast.AST | None,
    target: Mutable,
    slots: dict[str, Value],
    name: str,
    value: Value,
) -> None:
    """Write one of an object's named slots."""
    run = frame.run
    if target.born <= run.settled and name in slots and not run.muted:
        new = value if target.born >= run.context.fork else join(slots[name], value)
        if (sort := new if new is UNKNOWN else sort_of_scalar(new)) is not None:
            _note_write(run, target)
            run.set_flag(target, name, sort)
            slots[name] = new
            return
    certain = touch(frame, node, target, value)
    if target in run.plural:
        value = join(slots.get(name, UNKNOWN), value)
    elif not certain:
        value = join(slots[name], value) if name in slots else _perhaps(frame, value)
    slots[name] = value


def _perhaps(frame: Frame, value: Value) -> Value:
    """A value that fills an empty place in code that may not run."""
    unsure = frame.run.context.doubt <= Confidence.MAYBE
    return capped(value, Confidence.MAYBE) if unsure and type(value) is Tracer else value


def _note_plural(frame: Frame, value: Value) -> None:
    if type(value) is Instance and frame.run.context.repeated:
        frame.run.plural.add(value)


def set_entry(frame: Frame, node: ast.AST, target: Dict, key: Value, value: Value) -> None:
    certain, value = touch(frame, node, target, value), storable(value, target)
    known = key_of(key)
    if known is NO_KEY:
        _note_plural(frame, value)
        value = value if certain else _perhaps(frame, value)
        # In place, as an object's `__dict__` shares its entries with the object's fields.
        target.entries.update({k: join(old, value) for k, old in target.entries.items()})
        target.rest = value if target.rest is None else join(target.rest, value)
    elif certain:
        target.entries[known] = value
    elif known in target.entries:
        target.entries[known] = join(target.entries[known], value)
    else:
        target.entries[known] = _perhaps(frame, value)
        target.rest = target.rest or UNKNOWN


def merge(frame: Frame, node: ast.AST, target: Dict, source: Value) -> None:
    """Write a mapping's entries into a dict. A key that is not known may be any of the old ones."""
    more = source if type(source) is Dict else Dict({}, UNKNOWN)
    if more.rest is not None:
        set_entry(frame, node, target, UNKNOWN, more.rest)
    for key, value in list(more.entries.items()):
        set_entry(frame, node, target, from_constant(key), value)


def append(frame: Frame, node: ast.AST | None, target: Seq, value: Value) -> None:
    certain, value = touch(frame, node, target, value), storable(value, target)
    if certain and target.rest is None and len(target.items) < MAX_ITEMS:
        target.items.append(value)
    else:
        _note_plural(frame, value)
        loosen(target, value if certain or node is None else _perhaps(frame, value))


def loosen(target: Seq, value: Value | None = None) -> None:
    """Forget a sequence's length and order, perhaps adding a value to it."""
    if target.items or target.rest is not None:
        old = element(target)
        value = old if value is None else join(old, value)
    target.items, target.rest = [], value or UNKNOWN
