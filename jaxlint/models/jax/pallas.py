"""Pallas: a kernel and the options of its call may hold no tracer of the code around them."""

from __future__ import annotations

from jaxlint.engine.core.exceptions import BOOL_ERROR
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import tracers_in
from jaxlint.engine.semantics import calls
from jaxlint.events import Use
from jaxlint.models.registry import MODULES, model, under
from jaxlint.values import ABSTRACT, Partial, Value

PALLAS = "jax.experimental.pallas"
BACK_ENDS = under(PALLAS, "tpu triton mosaic_gpu")
MODULES.update([PALLAS, *BACK_ENDS])

_OPTIONS = {"debug": BOOL_ERROR, "interpret": "TypeError"}


def _refuse(call: Call, value: Value, position: int | None, name: str, raises: str) -> None:
    for tracer in tracers_in(value):
        if tracer.kinds & ABSTRACT:
            operand = call.operand(position, name)
            call.frame.need(call.node, tracer, Use.SHAPE, operand, raises, call.name, name)


@model(f"{PALLAS}.pallas_call")
def _pallas_call(call: Call) -> Value:
    kernel = call.arg(0, "kernel")
    if isinstance(kernel, Partial):
        for value in [*kernel.args, *kernel.kwargs.values()]:
            _refuse(call, value, 0, "kernel", "ValueError")
    for name, raises in _OPTIONS.items():
        if name in call.kwargs:
            _refuse(call, call.kwargs[name], None, name, raises)
    return calls.unfollowed(call)


@model(f"{PALLAS}.BlockSpec")
def _block_spec(call: Call) -> Value:
    _refuse(call, call.arg(0, "block_shape"), 0, "block_shape", "ValueError")
    return calls.unfollowed(call)


@model(*(f"{back_end}.CompilerParams" for back_end in BACK_ENDS))
def _compiler_params(call: Call) -> Value:
    for name, value in call.kwargs.items():
        _refuse(call, value, None, name, "TypeError")
    return calls.unfollowed(call)
