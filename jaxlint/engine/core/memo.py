"""Remembers calls, so that each function runs once for each sort of arguments.

A call that reported nothing and changed nothing is remembered for the whole module, with the
provenance of its result kept relative to its arguments. One that did report is remembered within
its trace alone, where reporting again would add nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import about, sort_of_array, tracers_in
from jaxlint.engine.core.state import Run
from jaxlint.events import Crossed
from jaxlint.values import (
    UNKNOWN,
    Array,
    Class,
    Const,
    Dict,
    DType,
    External,
    Function,
    Host,
    Instance,
    Probable,
    Seq,
    Trace,
    Tracer,
    Unknown,
    Value,
)

Callee = TypeVar("Callee", bound=Value)
# As the end of a call that rests on a model's notes: after any write, it must be made again.
_NEVER = 1 << 60


class _Summary:
    """A call's result. If it was given objects, it holds until an object of that age is changed."""

    __slots__ = ("end", "raises", "result", "tracers", "writes")

    def __init__(self, run: Run, result: Value, tracers: list[Tracer], has_objects: bool) -> None:
        self.result, self.tracers = result, tracers
        self.end = run.tick() - 1
        # Whether some path in it raised to a `try` outside.
        self.raises = False
        # How many writes are known to have left it true.
        self.writes = len(run.written) if has_objects else None

    def holds(self, run: Run) -> bool:
        run.consulted += self.end == _NEVER
        if self.writes is not None:
            written = run.written
            for index in range(self.writes, len(written)):
                if written[index].born <= self.end:
                    self.writes = index
                    return False
            self.writes = len(written)
        run.caught += self.raises
        return True


def remembered(site: Call, callee: Callee, compute: Callable[[Callee, Call], Value]) -> Value:
    run = site.frame.run
    context = run.context
    tracers: list[Tracer] = []
    objects: list[Value] = []
    values = site.values if site.kwargs or site.rest else site.args
    general = (
        callee,
        _sorts(values, run, tracers, objects),
        context.trace and context.trace.kind,
        run.state,
        context.staging,
        context.jit_disabled,
        context.catching,
        context.undecided > 0,
        site.rest is None and site.more is None,
        (objects and context.trace) or None,
        *site.kwargs,
    )
    summary = run.summaries.get(general)
    if summary is not None and summary.holds(run):
        return _replayed(summary.result, summary.tracers, tracers, site)
    exact = None if context.trace is None else (general, context[:7], *[t.sources for t in tracers])
    summary = None if exact is None else run.memo.get(exact)
    if summary is not None and summary.holds(run):
        result: Value = summary.result
        return result
    oldest, caught, events, wraps = run.oldest_write, run.caught, len(run.events), len(run.wraps)
    consulted = run.consulted
    start = run.oldest_write = run.clock = run.clock + 1
    try:
        result = compute(callee, site)
    finally:
        is_pure = run.oldest_write >= start and run.thrown is None
        if oldest < run.oldest_write:
            run.oldest_write = oldest
    if is_pure and _is_immutable(result, start if objects else 0):
        summary = _Summary(run, result, tracers, bool(objects))
        summary.raises = run.caught != caught
        if run.consulted != consulted:
            summary.end = _NEVER
        news = run.events[events:]
        if exact:
            run.memo[exact] = summary
            news = news and [event for event in news if not isinstance(event, Crossed) or run.facts]
        if not news and len(run.wraps) == wraps and run.reads is None:
            run.summaries[general] = summary
    return result


def _replayed(result: Value, then: list[Tracer], now: list[Tracer], site: Call) -> Value:
    """An earlier result, as it derives from this call's tracers."""
    if isinstance(result, Seq):
        items = [_replayed(item, then, now, site) for item in result.items]
        return Seq("tuple", items, result.rest and _replayed(result.rest, then, now, site))
    if type(result) is Probable and result.tracer is not None:
        tracer = _replayed(result.tracer, then, now, site)
        return Probable(about(site.values), tracer if type(tracer) is Tracer else None, result.like)
    if isinstance(result, Unknown) and result.about:
        return Unknown(about(site.values))
    trace = site.frame.run.context.trace
    if type(result) is not Tracer:
        return result
    if result in then or trace is None:
        return now[then.index(result)] if trace else UNKNOWN
    return _rederived(result, zip(then, now, strict=True), trace)


def _sorts(
    values: Iterable[Any], run: Run, tracers: list[Tracer], objects: list[Value]
) -> tuple[object, ...]:
    """What a function can tell of its arguments. Collects the tracers and objects among them."""
    keys: list[object] = []
    for v in values:
        kind = type(v)
        if kind is Instance:
            objects.append(v)
            keys.append(v)
        elif kind is Tracer:
            tracers.append(v)
            keys.append(_sort_of_tracer(v))
        elif kind is Const:
            keys.append((type(v.value), v.value, v.varies))
        elif kind is Array:
            keys.append(sort_of_array(v))
        elif kind is Probable:
            keys.append(_sorts(filter(None, (v.tracer, v.like, v.function)), run, tracers, objects))
        elif isinstance(v, Unknown):
            keys.append(None if v.about else v)
        elif isinstance(v, Host):
            keys.append(
                (kind, v.kind if isinstance(v, DType) else v.type, v.measured, v.shaped, v.varies)
            )
        elif kind is Seq and v.type == "tuple":
            keys.append((v.rest is None, v.guessed, _sorts(v.members, run, tracers, objects)))
        elif isinstance(v, (Instance, Seq, Dict)):
            tracers += tracers_in(v)
            objects.append(v)
            keys.append(v)
        elif kind is External or kind is Class or (kind is Function and not v.scope.parent):
            keys.append(v)
        else:
            # A closure can change without a write that is counted.
            keys.append((v, run.clock))
    return tuple(keys)


def _is_immutable(value: Value | None, start: int) -> bool:
    """Whether two calls may share a result. They may share an object that is older than both."""
    if isinstance(value, Seq):
        return value.type == "tuple" and all(_is_immutable(v, start) for v in value.members)
    if type(value) is Instance:
        return value.born < start
    return isinstance(value, (Tracer, Const, Host, Unknown, Array, External))


def _rederived(result: Tracer, pairs: Iterable[tuple[Tracer, Tracer]], trace: Trace) -> Tracer:
    """A tracer that came of the first of each pair, as it would have come of the second."""
    fresh = result.like(result.dtype, result.shape, result.opaque)
    fresh.trace, fresh.sources = trace, frozenset()
    for old, new in pairs:
        if not old.sources.isdisjoint(result.sources):
            fresh.sources |= new.sources
        if old.op is result.op is not None:
            fresh.op = new.op
    return fresh


def _sort_of_tracer(tracer: Tracer) -> tuple[object, ...]:
    is_parameter = tracer.opaque and any(origin.tracer is tracer for origin in tracer.sources)
    looks = (
        tracer.dtype,
        getattr(tracer.dtype, "width", None),
        tracer.shape,
        tracer.opaque,
        is_parameter,
    )
    static = tracer.op and tracer.op.static
    return tracer.kinds, static, tracer.confidence, looks, tracer.trace.finished
