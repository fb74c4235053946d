"""Stops following a long call that brings nothing new.

Each test of a project builds its own objects and takes them down the same deep paths. A call is
described by its *features*: the sort of each argument, and of each field and captured variable
within them. A function that has cost much is run again only for a feature that it has not met, so
the number of its runs grows with the features, and not with their combinations.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

from jaxlint.engine.core.closures import captured
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import likeness
from jaxlint.engine.core.replay import replayed
from jaxlint.engine.core.state import Run
from jaxlint.values import (
    BATCHED,
    STAGED,
    UNKNOWN,
    Array,
    Class,
    Confidence,
    Const,
    Descriptor,
    Dict,
    External,
    Function,
    Generator,
    Host,
    Instance,
    Module,
    Mutable,
    Native,
    Obscured,
    Origin,
    Partial,
    Probable,
    Seq,
    Shape,
    Tracer,
    Union,
    Unknown,
    Value,
    Wrap,
    unseen_field,
)

# A call of fewer statements is sooner run than described.
LONG_CALL = 20
# Until a function has cost this many statements in one module's analysis, every call is followed.
FREE_STEPS = 100
# One outside any trace that is this long is replayed, if its arguments have been met before.
REPLAYED_CALL = 10
# No more values than this are described or copied.
_MAX_PARTS = 1_000

Enter = Callable[[Function, Call], Value]


class _Run(NamedTuple):
    """One call that was followed."""

    features: frozenset[object]
    result: Value
    # When it began: what is younger was made by it.
    start: int
    # It wrote to nothing older.
    is_pure: bool


class _History:
    """The calls of one function under one kind of trace."""

    def __init__(self) -> None:
        self.runs: dict[frozenset[object], _Run] = {}
        # By confidence: the features of the calls that were at least so sure.
        self.met: list[set[object]] = [set() for _ in range(Confidence.ASSUMED + 1)]


class _Cost:
    """What the calls of one function have taken."""

    __slots__ = ("longest", "longest_untraced", "spent", "traces")

    def __init__(self) -> None:
        self.longest = self.spent = 0
        # The longest of those that began no trace.
        self.longest_untraced = 0
        # Whether one of them began a trace.
        self.traces = False


class _CannotCopy(Exception):
    pass


class _Histories(dict[object, _History]):
    pass


def start_afresh(run: Run) -> None:
    run.renew(_Histories)
    run.costs.clear()


def widened(site: Call, function: Function, enter: Enter) -> Value:
    run = site.frame.run
    cost = run.costs.get(function.node) or run.costs.setdefault(function.node, _Cost())
    steps, traces = run.steps, run.traces
    if run.muted or (run.facts and run.facts.is_exhaustive):
        result = enter(function, site)
    elif run.context.trace is None and cost.longest_untraced:
        onward = partial(_unless_met, enter, cost) if cost.traces else enter
        if cost.longest_untraced >= REPLAYED_CALL and not run.blocks and run.reads is None:
            result = replayed(site, function, onward)
        else:
            result = onward(function, site)
    else:
        result = _unless_met(enter, cost, function, site)
    steps -= run.steps
    cost.spent += steps
    if steps > cost.longest:
        cost.longest = steps
    if run.traces != traces:
        cost.traces = True
    elif steps > cost.longest_untraced:
        cost.longest_untraced = steps
    return result


def _unless_met(enter: Enter, cost: _Cost, function: Function, site: Call) -> Value:
    if cost.longest >= LONG_CALL:
        return _widened(site, function, enter, cost, _Description(site.frame.run, function, site))
    return enter(function, site) if cost.longest else _followed(site, function, enter, None)


def _history(run: Run, function: Function) -> _History:
    context, histories = run.context, run.cached(_Histories)
    kind = context.trace and context.trace.kind
    kind = STAGED if context.staging and kind == BATCHED else kind
    key = (_identity(function), kind, context.staging, context.jit_disabled, context.catching)
    return histories.get(key) or histories.setdefault(key, _History())


def _widened(
    site: Call, function: Function, enter: Enter, cost: _Cost, described: _Description
) -> Value:
    run, features = site.frame.run, described.features
    history = _history(run, function)
    met = history.met[min(run.context.doubt, run.ceiling, Confidence.ASSUMED)]
    if cost.spent < FREE_STEPS or not features <= met:
        return _followed(site, function, enter, features)
    nearest = history.runs.get(features) or min(
        (one for one in history.runs.values() if described.signature in one.features),
        key=lambda one: len(one.features) - 2 * len(one.features & features),
    )
    copy = _Copy(run, nearest.start, described)
    result = copy(nearest.result)
    run.structure_unsure = True
    if run.facts is not None:
        run.facts.has_gaps = True
    if not nearest.is_pure or (copy.has_settings and nearest.features != features):
        run.lower_ceiling()
    receiver = site.arg(0)
    if not nearest.is_pure and type(receiver) is Instance and not receiver.fallback:
        # The call would have set some of its attributes.
        receiver.fallback = unseen_field
    return result


def _followed(
    site: Call, function: Function, enter: Enter, features: frozenset[object] | None
) -> Value:
    """Run a call and keep its result. The first one is described afterwards, if it was long."""
    run = site.frame.run
    sureness = min(run.context.doubt, run.ceiling, Confidence.ASSUMED)
    oldest, start, traces, steps = run.oldest_write, run.tick(), run.traces, run.steps
    events, run.oldest_write = len(run.events), start
    try:
        result = enter(function, site)
    finally:
        is_pure = run.oldest_write >= start
        run.oldest_write = min(oldest, run.oldest_write)
    if not (run.context.trace or run.traces != traces) or run.thrown:
        return result
    # A finding that rests on this root's premise may be dropped, so other roots must make it too.
    if run.premise and any(event.raises for event in run.events[events:]):
        return result
    if features is None:
        if not is_pure or steps - run.steps < LONG_CALL:
            return result
        features = _Description(run, function, site).features
    try:
        kept = _Copy(run, start, None)(result)
    except _CannotCopy:
        return result
    history = _history(run, function)
    history.runs.setdefault(features, _Run(features, kept, start, is_pure))
    for met in history.met[: sureness + 1]:
        met |= features
    return result


def _identity(function: Value | None, depth: int = 0) -> object:
    """A decorator's wrapper is a different function for each one that it wraps."""
    if isinstance(function, (Wrap, Partial)):
        return _identity(function.inner if type(function) is Wrap else function.function, depth)
    if type(function) is not Function:
        return None
    if function.scope.parent is None or depth > 2:
        return function.node
    inner = (_identity(value, depth + 1) for value in captured(function).values())
    return function.node, *filter(None, inner)


class _Description:
    """A call's features, each the pair of a place and the sort of value that is there."""

    def __init__(self, run: Run, function: Function, site: Call) -> None:
        self.sources: set[Origin] = set()
        self.closures: dict[ast.AST, Function] = {}
        guards, sources = run.context.guards, self.sources
        places: list[object] = [None, *range(len(site.args)), *site.kwargs]
        values: list[Any] = [function, *site.args, *site.kwargs.values()]
        sorts: list[object] = []
        seen: set[Value] = set()
        # Much of an analysis is spent here, so the commonest values take the fewest steps.
        for value in values:
            kind = type(value)
            if kind is Tracer:
                sources |= value.sources
                kinds, shape = value.kinds, value.shape
                sort: object = (
                    # A staged tracer is refused wherever a batched one is.
                    kinds & ~BATCHED if kinds & STAGED else kinds,
                    value.confidence,
                    not guards or guards.isdisjoint(value.sources),
                    value.trace.finished,
                    value.dtype == "bool",
                    shape and len(shape),
                    value.opaque,
                )
            elif kind is Const:
                sort = _sort_of_constant(value.value)
            elif kind is Unknown:
                sort = kind
            elif kind is Array:
                sort = value.numpy, value.dtype == "bool", value.shape and len(value.shape)
            elif kind is Host:
                sort = value.type, value.measured
            else:
                sort, inside = (
                    (value.cls, value.fields)
                    if kind is Instance
                    else self._opened(places[len(sorts)], value)
                )
                if inside and value not in seen and len(values) < _MAX_PARTS:
                    seen.add(value)
                    places += zip(repeat(sort), inside)
                    values += inside.values()
            sorts.append(sort)
        # What a function returns is often what a function that it is given returns.
        count = 1 + len(site.args) + len(site.kwargs)
        given = (sort for sort in sorts[1:count] if isinstance(sort, (ast.AST, External)))
        self.signature = len(site.args), site.open, *site.kwargs, *given
        self.features = frozenset([self.signature, *zip(places, sorts, strict=True)])

    def _opened(self, place: object, value: Any) -> tuple[object, dict[Any, Value]]:
        """The sort of a value that may hold others, and those by name."""
        kind = type(value)
        if kind is Function:
            if value.scope.parent is None:
                return value.node, {}
            self.closures[value.node] = value
            return value.node, captured(value)
        if kind is Seq or kind is Union:
            members = value.members if kind is Seq else value.options
            sort = place, getattr(value, "type", ""), min(len(members), 3)
            return sort, dict(enumerate(members[:16]))
        if kind is Dict:
            return (place, kind), value.entries | {
                kind: value.rest
            } if value.rest else value.entries
        if kind is Partial:
            return (place, kind), {
                None: value.function,
                **dict(enumerate(value.args)),
                **value.kwargs,
            }
        if kind is Wrap:
            return value.site, {None: value.inner}
        if kind is Probable:
            guesses = value.tracer, value.like, value.function
            return (place, kind), {index: guess for index, guess in enumerate(guesses) if guess}
        if kind is Descriptor or kind is Obscured:
            return (place, kind), {None: value.function}
        return value if kind in (Class, External, Module) else kind, {}


class _Copy:
    """Copies a result without its numbers and lengths: for a `call`, or else to be kept."""

    def __init__(self, run: Run, start: int, call: _Description | None) -> None:
        self._run, self._start, self._call = run, start, call
        self._copies: dict[Value, Value] = {}
        # Whether it holds anything that a later test could be decided by.
        self.has_settings = False

    def __call__(self, value: Value) -> Value:
        if value not in self._copies:
            self._copies[value] = self._copy(value) if len(self._copies) < _MAX_PARTS else UNKNOWN
        return self._copies[value]

    def _copy(self, value: Value) -> Value:
        run = self._run
        if type(value) is Tracer:
            return self._tracer(value)
        if isinstance(value, Array):
            return Array(value.numpy, value.dtype, _rank_alone(value.shape), value.guessed)
        if type(value) is Const:
            self.has_settings |= value.value is not None
            kind = type(value.value)
            return Host(kind.__name__) if kind in (int, float) else value
        if type(value) is Probable:
            tracer = value.tracer and self._tracer(value.tracer)
            like = likeness(self(value.like)) if value.like else None
            return Probable(self._sources(), tracer if type(tracer) is Tracer else None, like)
        if isinstance(value, Unknown):
            return Unknown(self._sources()) if value.about else value
        if type(value) is Union:
            return Union(tuple(map(self, value.options)))
        if isinstance(value, (Generator, Native, Wrap)):
            raise _CannotCopy
        if isinstance(value, Mutable) and value.born <= run.settled and value.born < self._start:
            return value
        if type(value) is Partial:
            kwargs = {name: self(given) for name, given in value.kwargs.items()}
            return Partial(self(value.function), [*map(self, value.args)], kwargs, value.kind)
        if type(value) is Function and value.scope.parent is not None:
            if value.born >= self._start:
                raise _CannotCopy
            return self._call.closures.get(value.node, UNKNOWN) if self._call else value
        return self._container(value)

    def _container(self, value: Value) -> Value:
        born = self._run.clock
        if type(value) is Instance:
            twin = self._copies[value] = value.with_fields({}, born)
            twin.fields = {name: self(field) for name, field in value.fields.items()}
            return twin
        if isinstance(value, Seq):
            items = self._copies[value] = Seq(value.type, [], None, born)
            items.items, items.guessed = [*map(self, value.items)], value.guessed
            items.rest = value.rest and self(value.rest)
            return items
        if type(value) is Dict:
            entries = self._copies[value] = Dict({}, None, born)
            entries.entries = {key: self(entry) for key, entry in value.entries.items()}
            entries.rest = value.rest and self(value.rest)
            return entries
        return value

    def _tracer(self, tracer: Tracer) -> Value:
        trace = self._run.context.trace
        if trace is None or (self._call is None and tracer.trace.finished):
            return UNKNOWN
        twin = tracer.like(tracer.dtype, _rank_alone(tracer.shape), tracer.opaque)
        if self._call is not None:
            twin.trace, twin.sources = trace, self._sources() if tracer.sources else tracer.sources
        return twin

    def _sources(self) -> frozenset[Origin]:
        return frozenset(self._call.sources if self._call else ())


def _rank_alone(shape: Shape) -> Shape:
    return shape and (None,) * len(shape)


def _sort_of_constant(value: object) -> object:
    if type(value) is int:
        return int, max(-1, min(value, 2))
    return (float, value == 0) if type(value) is float else value
