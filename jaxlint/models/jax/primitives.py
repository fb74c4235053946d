"""What code that defines its own JAX primitives uses."""

from __future__ import annotations

from jaxlint.engine.core.exceptions import CONCRETIZATION_ERROR
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import first_tracer
from jaxlint.events import Use
from jaxlint.models.registry import ALIASES, made, model
from jaxlint.values import ABSTRACT, UNKNOWN, Tracer, Value

PRIMITIVE = "jax.extend.core.Primitive"
ALIASES["jax.core.Primitive"] = PRIMITIVE


@model(PRIMITIVE)
def _primitive(call: Call) -> Value:
    return made(call, PRIMITIVE)


@model(f"{PRIMITIVE}.bind")
def _bind(call: Call) -> Value:
    """Keywords are the primitive's parameters, which are hashed."""
    for name, value in call.kwargs.items():
        if (tracer := first_tracer(value, ABSTRACT)) is not None:
            operand = call.operand(None, name)
            call.frame.need(call.node, tracer, Use.SHAPE, operand, "TypeError", call.name, name)
    return UNKNOWN


@model("jax.core.concrete_or_error", "jax.extend.core.concrete_or_error")
def _concrete_or_error(call: Call) -> Value:
    value = call.arg(1, "val")
    if isinstance(value, Tracer) and value.kinds & ABSTRACT:
        operand, raises = call.operand(1, "val"), CONCRETIZATION_ERROR
        call.frame.need(call.node, value, Use.SHAPE, operand, raises, call.name, "val")
    return UNKNOWN
