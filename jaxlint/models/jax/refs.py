"""`jax.Ref`: a mutable array, which takes item assignment and crosses a transform as itself."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.models.arrays import indexing
from jaxlint.models.arrays.operations import derive
from jaxlint.models.registry import ALIASES, made, model, under
from jaxlint.values import NONE, UNKNOWN, Value

REF = "jax.Ref"
ALIASES.update(dict.fromkeys(under("jax", "ref.Ref ArrayRef experimental.MutableArray"), REF))


@model(
    *under(
        "jax", "new_ref empty_ref array_ref ref.new_ref ref.empty_ref experimental.mutable_array"
    )
)
def _new(call: Call) -> Value:
    return made(call, REF)


@model(f"{REF}.__getitem__", *under("jax.ref", "get swap freeze"))
def _read(call: Call) -> Value:
    """Staged code reads a tracer. Elsewhere that depends on what was stored."""
    indexing.check_mask(call.frame, call.node, call.arg(1))
    if not call.frame.run.context.staging:
        return UNKNOWN
    return derive(call.frame, call.node, "reading a `Ref`", [UNKNOWN])


@model(f"{REF}.__setitem__", *under("jax.ref", "set addupdate"))
def _write(call: Call) -> Value:
    indexing.check_mask(call.frame, call.node, call.arg(1))
    return NONE
