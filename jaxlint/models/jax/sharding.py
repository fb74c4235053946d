"""`shard_map`, and the collectives that give every device or example the same value."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant, is_none
from jaxlint.models.arrays.operations import derive
from jaxlint.models.arrays.shapes import dtype_of, shape_of
from jaxlint.models.jax.transforms import in_axes
from jaxlint.models.registry import ALIASES, MODELS, is_a, made, model, under
from jaxlint.models.tracing.pytrees import map_tree
from jaxlint.models.tracing.transform_call import wrapper
from jaxlint.models.tracing.transform_spec import (
    SOME_AXIS,
    TRANSFORMS,
    WHOLE,
    Role,
    Transform,
    always,
)
from jaxlint.values import (
    BATCHED,
    NONE,
    REPLICATED,
    TRUE,
    UNKNOWN,
    Array,
    Dict,
    Instance,
    Seq,
    Tracer,
    Value,
    Wrap,
)

SHARD_MAP = "jax.shard_map"
_SPEC = "jax.sharding.PartitionSpec"
ALIASES.update({"jax.experimental.shard_map.shard_map": SHARD_MAP, "jax.P": _SPEC})


@model(_SPEC)
def _spec(call: Call) -> Value:
    return made(call, _SPEC, axes=Seq("tuple", call.args, call.rest))


def _tracks_replication(wrap: Wrap) -> bool:
    check = wrap.options.get("check_vma") or wrap.options.get("check_rep") or TRUE
    return bool(constant(check, True))


def _axes(wrap: Wrap, position: int | None) -> Value:
    def axes(spec: Value) -> Value:
        if isinstance(spec, Seq) and spec.rest is None:
            return Seq(spec.type, [axes(item) for item in spec.items])
        if isinstance(spec, Dict):
            return Dict({key: axes(item) for key, item in spec.entries.items()}, spec.rest)
        names = (
            spec.fields.get("axes") if isinstance(spec, Instance) and is_a(spec, _SPEC) else None
        )
        is_whole = isinstance(names, Seq) and all(map(is_none, names.members))
        return (
            NONE
            if is_none(spec)
            else WHOLE
            if is_whole and _tracks_replication(wrap)
            else SOME_AXIS
        )

    specs = wrap.options.get("in_specs", UNKNOWN)
    if isinstance(specs, Seq) and position is not None:
        specs = specs.items[position] if position < len(specs.items) else specs.rest or UNKNOWN
    return axes(specs)


MODELS[SHARD_MAP] = wrapper("mesh", "in_specs")
# Outside `jit` it runs each operation at once, on tracers that are as good as batched.
TRANSFORMS[SHARD_MAP] = Transform(BATCHED, always(Role.TRACE), axes=_axes)


def _smap_axes(wrap: Wrap, position: int | None) -> Value:
    """An argument that is not mapped is the same on every device."""
    axes = in_axes(wrap, position)
    return WHOLE if is_none(axes) else SOME_AXIS


MODELS["jax.smap"] = wrapper()
TRANSFORMS["jax.smap"] = Transform(BATCHED, always(Role.TRACE), axes=_smap_axes)


@model(*under("jax.lax", "psum pmean pmax pmin all_gather"))
def _collective(call: Call) -> Value:
    gathers = call.word == "all_gather"
    trace = call.frame.run.context.trace
    while trace is not None and trace.wrap.transform not in (SHARD_MAP, "jax.smap"):
        trace = trace.parent
    still_varies = trace is not None and (gathers or not _tracks_replication(trace.wrap))

    def apply(leaf: Value, path: str) -> Value:
        if not isinstance(leaf, Tracer):
            # `psum(1, axis)` is a Python integer, and a concrete array may come back as it is.
            return UNKNOWN
        shape = None if gathers else shape_of(leaf)
        result = derive(call.frame, call.node, call.name, [leaf], dtype_of(leaf), shape)
        if not isinstance(result, Tracer):
            return UNKNOWN
        if not still_varies:
            result.kinds = result.kinds & ~BATCHED | (REPLICATED if trace else 0)
        if not result.kinds:
            return UNKNOWN if leaf.opaque else Array(False, result.dtype, shape)
        return result.like(result.dtype, None, True) if leaf.opaque else result

    return map_tree(call.frame, call.node, call.arg(0), apply)
