"""Turning a transform's arguments into tracers, and its results back into what the caller sees."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Frame
from jaxlint.engine.core.lattice import NUMERIC, host_type
from jaxlint.events import BadResult
from jaxlint.models.arrays import shapes
from jaxlint.models.tables import host_function, jax_function
from jaxlint.models.tracing.pytrees import map_tree, visit_tree
from jaxlint.values import (
    BATCHED,
    DIFFERENTIATED,
    FORWARD_ONLY,
    STAGED,
    UNKNOWN,
    Alias,
    Array,
    Confidence,
    Const,
    External,
    Function,
    Host,
    Instance,
    Native,
    Obscured,
    Operation,
    Origin,
    Shape,
    Trace,
    Tracer,
    Unknown,
    Value,
    Wrap,
)


def lift(
    trace: Trace, name: str, leaf: Value, whole: bool, axis: int | None = None
) -> Tracer | None:
    """The tracer for one leaf of an argument, or None if JAX has no array for such a thing.

    A mapped `axis` is gone from the tracer's shape.
    """
    kinds, opaque = trace.kind, False
    if isinstance(leaf, Tracer):
        kinds, opaque = kinds | leaf.kinds, leaf.opaque
    elif isinstance(leaf, (Unknown, Obscured, Alias)) or (
        isinstance(leaf, External) and not _is_callable(leaf)
    ):
        opaque = True
    elif isinstance(leaf, Instance):
        if not leaf.cls.inherited(lambda traits: traits.integral):
            return None
    elif leaf.dtype == "str" if isinstance(leaf, Array) else host_type(leaf) not in NUMERIC:
        return None
    shape = shapes.shape_of(leaf)
    if axis is not None:
        shape = _without(shape, axis)
    origin = Origin(trace, name, leaf, whole)
    origin.tracer = Tracer(
        kinds,
        trace,
        frozenset((origin,)),
        None,
        Confidence.OBSERVED,
        shapes.dtype_of(leaf),
        shape,
        opaque,
    )
    return origin.tracer


def check_result(frame: Frame, node: ast.AST, wrap: Wrap, result: Value) -> None:
    """Report a string, a function or an object that is no pytree, in what a function returns."""

    def leaf(value: Value, path: str) -> Value:
        plain = isinstance(value, Instance) and not (
            value.fallback or value.cls.inherited(lambda traits: traits.integral)
        )
        if (
            plain
            or isinstance(value, (Function, Native))
            or (isinstance(value, Const) and host_type(value) == "str")
        ):
            event = BadResult(wrap, value, path)
            if isinstance(value, Function) and frame.run.context.doubt <= Confidence.MAYBE:
                # It comes of taking a decorator for the factory that it can also be.
                event.confidence = Confidence.GUARDED
            frame.emit(node, event)
        return value

    visit_tree(frame, node, result, leaf)


def lower(
    frame: Frame, node: ast.AST, trace: Trace, result: Value, keep_shapes: bool, arrays_only: bool
) -> Value:
    """A transform's result, in the context that called it."""
    context = frame.run.context
    op = Operation(frame.site(node), trace.wrap.transform, False)
    stacks = trace.wrap.transform == "jax.vmap" and {"out_axes", "**"}.isdisjoint(
        trace.wrap.options
    )
    alive = 0
    outer = context.trace
    while outer is not None:
        alive, outer = alive | outer.kind, outer.parent

    def leave(leaf: Value, path: str) -> Value:
        if not isinstance(leaf, Tracer):
            # A derivative hands back as it is what it does not trace, and so may a map.
            if trace.kind == DIFFERENTIATED and isinstance(leaf, (Array, Const, Host)):
                return leaf
            if trace.kind == BATCHED and "out_axes" in trace.wrap.options:
                return UNKNOWN
        is_array = isinstance(leaf, (Tracer, Array))
        if not is_array and (arrays_only or host_type(leaf) not in NUMERIC):
            return leaf if isinstance(leaf, Unknown) or arrays_only else UNKNOWN
        dtype, shape = shapes.dtype_of(leaf), shapes.shape_of(leaf)
        if not keep_shapes:
            shape = (None, *shape) if shape is not None and stacks else None
        # An unseen decorator may have built a tree around what its function returned.
        opaque = isinstance(leaf, Tracer) and (
            leaf.opaque or (leaf.confidence is Confidence.LATENT and frame.run.structure_unsure)
        )
        sources = _outer_sources(leaf, trace) if isinstance(leaf, Tracer) else frozenset()
        kinds = STAGED if context.staging and trace.kind == STAGED else 0
        for origin in sources:
            kinds |= (origin.trace.kind | origin.tracer.kinds & DIFFERENTIATED) & alive
        if isinstance(leaf, Tracer):
            kinds = kinds & (leaf.kinds | STAGED) | (STAGED if context.staging else 0)
            if kinds & DIFFERENTIATED and trace.kind != DIFFERENTIATED:
                kinds |= leaf.kinds & FORWARD_ONLY
        if not kinds or context.trace is None:
            return UNKNOWN if opaque or context.staging else Array(False, dtype, shape)
        confidence = Confidence.OBSERVED
        if isinstance(leaf, Tracer) and not kinds & STAGED:
            confidence = leaf.confidence
        return Tracer(kinds, context.trace, sources, op, confidence, dtype, shape, opaque)

    return map_tree(frame, node, result, leave)


def undifferentiated(frame: Frame, node: ast.AST, value: Value) -> Value:
    """A value as a custom derivative rule receives it."""

    def strip(leaf: Value, path: str) -> Value:
        if not isinstance(leaf, Tracer):
            return leaf
        if leaf.kinds & ~FORWARD_ONLY == DIFFERENTIATED:
            return UNKNOWN if leaf.opaque else Array(False, leaf.dtype, leaf.shape)
        primal = leaf.like(leaf.dtype, leaf.shape, leaf.opaque)
        primal.kinds &= ~(DIFFERENTIATED | FORWARD_ONLY)
        return primal

    return map_tree(frame, node, value, strip)


def _outer_sources(tracer: Tracer, trace: Trace) -> frozenset[Origin]:
    sources: set[Origin] = set()
    for origin in tracer.sources:
        if origin.trace is not trace:
            sources.add(origin)
        elif isinstance(origin.passed, Tracer):
            sources |= origin.passed.sources
    return frozenset(origin for origin in sources if not origin.trace.finished)


def _without(shape: Shape, axis: int) -> Shape:
    if not shape or not -len(shape) <= axis < len(shape):
        return None
    return tuple(length for index, length in enumerate(shape) if index != axis % len(shape))


def _is_callable(value: External) -> bool:
    """Whether an outside name is known to be a function or a type, rather than data."""
    name = value.name
    if name.startswith("jax."):
        return jax_function(name) is not None or shapes.named_dtype(value) is not None
    return name.startswith("numpy.") and host_function(name) is not None
