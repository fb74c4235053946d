"""Pallas: a kernel is staged, and neither it nor its options may hold a tracer from outside."""

from __future__ import annotations

from jaxlint.engine.core.exceptions import BOOL_ERROR
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant, probable_result, tracers_in
from jaxlint.engine.semantics import calls, parameters
from jaxlint.events import Use
from jaxlint.models.arrays.operations import derive
from jaxlint.models.jax.refs import REF
from jaxlint.models.registry import MODULES, made, model, under
from jaxlint.models.tracing.transform_call import cross, make_wrap
from jaxlint.models.tracing.transform_spec import TRANSFORMS, Role, Transform, always
from jaxlint.values import ABSTRACT, NONE, STAGED, UNKNOWN, Dict, Native, Partial, Seq, Value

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
    wrap = make_wrap(call, call.name, kernel, {})
    wrap.calls += 1

    def launch(inputs: Call) -> Value:
        """The kernel gets a reference to each input, output and scratch buffer."""
        if wrap.target is None:
            return calls.unfollowed(inputs)
        optional = parameters.default_nodes(wrap.target.node.args)
        refs: list[Value] = [made(inputs, REF) for name in wrap.names if name not in optional]
        if "grid_spec" in call.kwargs or any(isinstance(v, (Seq, Dict)) for v in inputs.args):
            # Some may be trees of references.
            refs = [UNKNOWN] * len(refs)
        rest = UNKNOWN if optional or wrap.target.node.args.vararg else None
        cross(wrap, Call(inputs.frame, inputs.node, refs, rest=rest))
        return probable_result(inputs.values)

    return Native(launch)


TRANSFORMS[f"{PALLAS}.pallas_call"] = Transform(STAGED, always(Role.PASS))


@model(f"{PALLAS}.program_id")
def _program_id(call: Call) -> Value:
    in_kernel = call.frame.run.context.staging
    return derive(call.frame, call.node, call.name, [UNKNOWN], "int", ()) if in_kernel else UNKNOWN


@model(f"{PALLAS}.when")
def _when(call: Call) -> Value:
    def decorate(body: Call) -> Value:
        if constant(call.arg(0), True):
            calls.call(body.arg(0), body.plain())
        return NONE

    return Native(decorate)


@model(f"{PALLAS}.BlockSpec")
def _block_spec(call: Call) -> Value:
    _refuse(call, call.arg(0, "block_shape"), 0, "block_shape", "ValueError")
    return calls.unfollowed(call)


@model(*(f"{back_end}.CompilerParams" for back_end in BACK_ENDS))
def _compiler_params(call: Call) -> Value:
    for name, value in call.kwargs.items():
        _refuse(call, value, None, name, "TypeError")
    return calls.unfollowed(call)
