"""Repeats a call outside any trace without running it, when its arguments are alike in every part.

Tests build equal objects again and again. What such a call made, and what it wrote to its
arguments, is kept, and a copy of that stands for the next one. Nothing is approximated.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter, le
from typing import Any, NamedTuple

from jaxlint.engine.core.closures import captured
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.heap import OutOfSight, touch
from jaxlint.engine.core.lattice import sort_of_array
from jaxlint.engine.core.state import Run
from jaxlint.values import (
    Alias,
    Array,
    Class,
    Const,
    Dict,
    DType,
    External,
    Function,
    Host,
    Instance,
    Module,
    Native,
    Obscured,
    Partial,
    Probable,
    Scope,
    Seq,
    Slice,
    Union,
    Unknown,
    Value,
    Wrap,
)

# A call with more values than this in its arguments, or in what it makes, is always run.
_MAX_PARTS = 500
# All that there is to know of a value that holds no other.
_STATES = {
    Host: attrgetter("type", "measured", "shaped", "varies"),
    DType: attrgetter("kind"),
}
_ATOMS = frozenset({*_STATES, Array, Const, Unknown, External, Module})


class _Recording(NamedTuple):
    # The values in the arguments, in the order of the key.
    parts: list[Value]
    result: Value
    # The parts that it wrote to, each with a copy of what it then held.
    writes: list[tuple[Value, Value]]
    # The objects that it handed to unseen code.
    out_of_sight: list[Value]
    start: int
    doubts: tuple[int, ...]
    # What `Run.types_unsure` and `Run.structure_unsure` were afterwards.
    unsure: tuple[bool, bool]
    # Whether some path in it raised to a `try` outside.
    raises: bool


class _Tables(dict[ast.AST, list[Value]]):
    """The changing containers that each function has been seen to read. They count as arguments."""


class _NotPlain(Exception):
    """A value has state that cannot be compared or copied."""


def replayed(site: Call, function: Function, enter: Callable[[Function, Call], Value]) -> Value:
    run = site.frame.run
    tables = run.cached(_Tables).setdefault(function.node, [])
    try:
        key, parts = _dissect(run, function, site, tables)
    except _NotPlain:
        return enter(function, site)
    recording, doubts = run.recordings.get(key), _doubts(run)
    if isinstance(recording, _Recording) and all(map(le, recording.doubts, doubts)):
        for table in tables:
            run.read_changing(table)
        return _replay(site, recording, parts)
    lost, known = run.cached(OutOfSight), len(tables)
    natives = [part for part in parts if type(part) is Native]
    before, writes, seen = _effects(run, natives), len(run.written), len(lost)
    reads, caught, start = len(run.changing_reads), run.caught, run.tick()
    result = enter(function, site)
    tables += [one for one in dict.fromkeys(run.changing_reads[reads:]) if one not in tables]
    if len(tables) > known or run.thrown or _effects(run, natives) != before:
        return result
    copy = _Copy(run, start, dict(zip(parts, parts, strict=True)))
    targets = dict.fromkeys(one for one in run.written[writes:] if one.born < start)
    if all(type(one) in (Instance, Seq, Dict) and one in copy.copies for one in targets):
        with suppress(_NotPlain):
            run.recordings[key] = _Recording(
                parts,
                copy(result),
                [(target, copy.contents(target)) for target in targets],
                [*map(copy, lost[seen:])],
                start,
                doubts,
                (run.types_unsure, run.structure_unsure),
                run.caught != caught,
            )
    return result


def _doubts(run: Run) -> tuple[int, ...]:
    """With more of any, a call follows and reports less. It can stand in only for one with more."""
    context = run.context
    return run.types_unsure, run.structure_unsure, -run.ceiling, -context.doubt, context.undecided


def _effects(run: Run, natives: list[Native]) -> tuple[object, ...]:
    """Changes when a call does more than to compute and to write, or runs what is opaque."""
    counts = len(run.events), len(run.wraps), run.traces, run.consulted
    return counts, run.ceiling, run.generation, [native.calls for native in natives]


def _replay(site: Call, recording: _Recording, parts: list[Value]) -> Value:
    run = site.frame.run
    run.tick()
    run.types_unsure |= recording.unsure[0]
    run.structure_unsure |= recording.unsure[1]
    run.caught += recording.raises
    copy = _Copy(run, recording.start, dict(zip(recording.parts, parts, strict=True)))
    copy.is_kept = True
    for part, contents in recording.writes:
        target: Any = copy(part)
        state: Any = copy.contents(contents)
        touch(site.frame, None, target)
        if type(target) is Instance:
            _refill(target.fields, state.fields)
            target.fallback = state.fallback
        elif type(target) is Dict:
            _refill(target.entries, state.entries)
            target.rest = state.rest
        else:
            target.items, target.rest = state.items, state.rest
    if recording.out_of_sight:
        run.cached(OutOfSight).extend(map(copy, recording.out_of_sight))
    result: Value = copy(recording.result)
    return result


def _refill(slots: dict[Any, Value], values: dict[Any, Value]) -> None:
    """In place, as an object's `__dict__` shares its entries with the object's fields."""
    slots.clear()
    slots.update(values)


def _dissect(
    run: Run, function: Function, site: Call, tables: list[Value]
) -> tuple[object, list[Value]]:
    """All that a call can tell of its arguments and its context, and the values within them."""
    context = run.context
    key: list[object] = [
        run.state,
        context.staging,
        context.jit_disabled,
        context.guards,
        context.catching,
        context.repeated,
        len(site.args),
        *site.kwargs,
    ]
    parts: list[Any] = [function, *site.args, *site.kwargs.values(), site.rest, site.more]
    parts += tables
    places: dict[Value, int] = {}
    note, fork, settled = key.append, context.fork, run.settled
    for value in parts:
        kind = type(value)
        if kind is Const:
            note((type(value.value), value.value, value.varies))
        elif kind is Array:
            note(sort_of_array(value))
        elif kind in _STATES:
            note((kind, _STATES[kind](value)))
        elif kind in _ATOMS or value is None:
            note(value)
        elif value in places:
            note(places[value])
        elif len(parts) > _MAX_PARTS:
            raise _NotPlain
        else:
            places[value] = len(key)
            if kind is Seq:
                age = value.type != "tuple" and (value.born <= settled and value, value.born < fork)
                note((value.type, len(value.items), value.guessed, age))
                parts += value.items
                parts.append(value.rest)
            elif kind is Instance:
                is_one = value.born <= settled or (not value.fields and type(value.cls) is External)
                note((is_one and value, value.born < fork, value.fallback, *value.fields))
                parts.append(value.cls)
                parts += value.fields.values()
            elif kind is Dict:
                age = value.born <= settled and value, value.born < fork
                note((age, value.frozen, *value.entries))
                parts += value.entries.values()
                parts.append(value.rest)
            elif (kind is Class or kind is Function) and value.born <= settled:
                note(value)
            else:
                note(_open(value, parts))
    return tuple(key), parts


def _open(value: Value, parts: list[Any]) -> object:
    """The sort of a rarer value. Adds those within it to `parts`."""
    if type(value) is Function:
        inside = captured(value), value.defaults, value.attributes
        parts += (part for slots in inside for part in slots.values())
        return value.node, value.owner, *map(tuple, inside)
    if type(value) is Partial:
        parts += value.function, *value.args, *value.kwargs.values()
        return Partial, value.kind, len(value.args), *value.kwargs
    if type(value) is Union:
        parts += value.options
        return Union, len(value.options)
    if type(value) is Slice:
        parts += value.parts
        return Slice
    if type(value) is Probable and value.tracer is None:
        parts += value.like, value.function
        return Probable, value.about
    if type(value) is Alias:
        parts += value.origin, *value.args
        return Alias, len(value.args)
    if type(value) is Obscured:
        parts.append(value.function)
        return Obscured
    if type(value) is Wrap:
        parts += value.inner, *value.attributes.values()
        return value, *value.attributes
    if type(value) is Class:
        parts += *value.bases, *value.attributes.values()
        return value, *value.attributes
    if type(value) is Native:
        return value
    raise _NotPlain


class _Copy:
    """Copies what a call made. `copies` starts with what stands for each part of its arguments."""

    def __init__(self, run: Run, start: int, copies: dict[Value, Value]) -> None:
        self.copies = copies
        # What is copied is a recording, which is known to be within the limit.
        self.is_kept = False
        self._run, self._start, self._limit = run, start, len(copies) + _MAX_PARTS

    def __call__(self, value: Any) -> Any:
        if value in self.copies:
            return self.copies[value]
        if type(value) in _ATOMS or value is None:
            return value
        if len(self.copies) > self._limit and not self.is_kept:
            raise _NotPlain
        twin = self.copies[value] = self._copy(value)
        return twin

    def contents(self, value: Value) -> Value:
        """A new object that holds copies of what this one holds."""
        return self._fill(self._blank(value), value)

    def _copy(self, value: Any) -> Value:
        kind = type(value)
        if kind is Union:
            return Union(tuple(map(self, value.options)))
        if kind is Partial:
            return Partial(
                self(value.function), [*map(self, value.args)], self._each(value.kwargs), value.kind
            )
        if kind is Alias:
            return Alias(self(value.origin), [*map(self, value.args)])
        if kind is Slice:
            return Slice((self(value.parts[0]), self(value.parts[1]), self(value.parts[2])))
        if kind is Probable and value.tracer is None:
            guess = Probable(value.about, None, self(value.like))
            guess.function = self(value.function)
            return guess
        is_global = getattr(value, "born", self._start) <= self._run.settled
        if is_global and not (kind is Seq and value.type == "tuple"):
            kept: Value = value
            return kept
        twin = self.copies[value] = self._blank(value)
        return self._fill(twin, value)

    def _blank(self, value: Any) -> Value:
        kind = type(value)
        if kind not in (Seq, Dict, Instance, Function, Scope):
            raise _NotPlain
        born = self._run.clock if value.born >= self._start else value.born
        if kind is Seq:
            return Seq(value.type, [], None, born)
        if kind is Dict:
            return Dict({}, None, born)
        if kind is Instance:
            return Instance(self(value.cls), {}, born)
        if value.born < self._start or (kind is Scope and value.redirects):
            # Its variables are shared with whatever else has captured them.
            raise _NotPlain
        if kind is Scope:
            return Scope(value.module, None, born)
        return Function(value.node, value.scope, value.owner, born)

    def _fill(self, twin: Any, value: Any) -> Value:
        kind = type(value)
        if kind is Seq:
            twin.items, twin.rest = [*map(self, value.items)], self(value.rest)
            twin.guessed = value.guessed
        elif kind is Dict:
            twin.entries, twin.rest = self._each(value.entries), self(value.rest)
            twin.frozen = value.frozen
        elif kind is Instance:
            twin.fields, twin.fallback = self._each(value.fields), value.fallback
        elif kind is Scope:
            twin.parent, twin.vars = self(value.parent), self._each(value.vars)
        else:
            twin.scope = self(value.scope)
            twin.defaults, twin.attributes = (
                self._each(value.defaults),
                self._each(value.attributes),
            )
        filled: Value = twin
        return filled

    def _each(self, slots: dict[Any, Value]) -> dict[Any, Value]:
        return dict(zip(slots, map(self, slots.values()), strict=True))
