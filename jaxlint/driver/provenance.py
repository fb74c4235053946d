"""Tells how a value came to be traced, and how it reached a fault."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.checks.wording import function_of, spelt
from jaxlint.engine.core.lattice import tracers_in
from jaxlint.events import POSSIBLE, Activation, BadArgument, BadResult, BadWrap, Escaped, Event
from jaxlint.models.python.signatures import parameter
from jaxlint.values import BATCHED, DIFFERENTIATED, Origin, Site, Trace, Tracer, Wrap

Step = tuple[Site, str]
# A longer chain of calls is shown by its two ends.
_MAX_CALLS = 12
_AT_THE_BORDER = (BadArgument, BadResult, BadWrap)
_VERBS = {BATCHED: "maps", DIFFERENTIATED: "differentiates"}


def explain(event: Event) -> list[Step]:
    """The steps from a fault's cause to its site."""
    if event.steps:
        return list(event.steps)
    if isinstance(event, Escaped) and event.store is not None:
        return [*explain(event.store), (event.store.site, "it is stored here, outside the trace")]
    tracer = getattr(event, "value", None) or getattr(event, "culprit", None)
    steps: list[Step] = []
    if isinstance(tracer, Tracer):
        steps += _of_tracer(event, tracer)
    elif event.trace is not None and not isinstance(event, _AT_THE_BORDER):
        steps += [(event.trace.wrap.site, _wraps(event.trace)), *_calls(event, event.trace, None)]
    if isinstance(event, _AT_THE_BORDER) and event.wrap.site != event.site:
        steps.append(
            (event.wrap.site, f"{spelt(event.wrap.transform)} wraps {function_of(event.wrap)} here")
        )
    return steps


def cause(tracer: Tracer) -> str:
    """One sentence on why a value is traced."""
    origin = first_origin(tracer)
    if origin is not None:
        return f"`{origin.name}` is traced because {_wraps(origin.trace)}"
    operation = (
        spelt(tracer.op.name)
        if tracer.op and "." in tracer.op.name
        else "an operation on a JAX array"
    )
    inputs = ", although its inputs are static" if tracer.op and tracer.op.static else ""
    return f"{operation} gives a tracer{inputs}, because {_wraps(_staging(tracer.trace))}"


def first_origin(tracer: Tracer) -> Origin | None:
    return min(tracer.sources, key=lambda origin: (-origin.trace.born, origin.name), default=None)


def _of_tracer(event: Event, tracer: Tracer) -> Iterator[Step]:
    origin = first_origin(tracer)
    if origin is None:
        trace = _staging(tracer.trace)
        if not trace.wrap.transform.startswith(POSSIBLE):
            yield trace.wrap.site, f"{_wraps(trace)}, which stages every JAX operation"
        yield from _calls(event, trace, None)
        if tracer.op is not None:
            yield tracer.op.site, cause(tracer).partition(", because")[0]
        return
    wrap = origin.trace.wrap
    if wrap.transform.startswith(POSSIBLE):
        # The steps that lead here are those of whichever call may reach the method.
        yield from _calls(event, origin.trace, origin)
        return
    written = parameter(wrap.target, origin.name)
    if written is None or wrap.target is None:
        yield wrap.site, cause(tracer)
    else:
        if not _decorates(wrap):
            yield wrap.site, f"{spelt(wrap.transform)} is applied here"
        yield Site(wrap.target.site.path, written), cause(tracer)
    yield from _calls(event, origin.trace, origin)


def _calls(event: Event, trace: Trace, origin: Origin | None) -> list[Step]:
    steps: list[Step] = []
    for activation in event.stack[trace.depth + 1 :]:
        if activation.call is not None and activation.function is not trace.wrap.target:
            name = f"`{activation.function.name}`"
            carrier = origin and _carrier(activation, origin)
            steps.append(
                (
                    activation.call,
                    f"it reaches {name} as `{carrier}`" if carrier else f"{name} is called here",
                )
            )
    half = _MAX_CALLS // 2
    return steps if len(steps) <= _MAX_CALLS else steps[:half] + steps[-half:]


def _carrier(activation: Activation, origin: Origin) -> str | None:
    """The parameter through which a traced parameter's value enters a call."""
    for name, value in activation.arguments.items():
        if any(origin in tracer.sources for tracer in tracers_in(value, objects=True)):
            return name
    return None


def _staging(trace: Trace) -> Trace:
    while trace.kind in _VERBS and trace.parent is not None:
        trace = trace.parent
    return trace


def _wraps(trace: Trace) -> str:
    wrap = trace.wrap
    if wrap.transform.startswith(POSSIBLE):
        return f"a traced call may reach {function_of(wrap)}"
    verb = _VERBS.get(trace.kind, "wraps" if wrap.transform.endswith("jit") else "traces")
    return f"{spelt(wrap.transform)} {verb} {function_of(wrap)}"


def _decorates(wrap: Wrap) -> bool:
    node = wrap.target.node if wrap.target else None
    return (
        not isinstance(node, ast.Lambda)
        and node is not None
        and (wrap.site.node in node.decorator_list or wrap.site.node is node)
    )
