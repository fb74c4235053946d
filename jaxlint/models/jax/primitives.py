"""What code that defines its own JAX primitives uses."""

from __future__ import annotations

from jaxlint.engine.core.exceptions import CONCRETIZATION_ERROR
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import first_tracer, probable_result
from jaxlint.engine.semantics import calls, objects
from jaxlint.events import Use
from jaxlint.models.registry import ALIASES, made, model, under
from jaxlint.models.tracing.lift_lower import undifferentiated
from jaxlint.models.tracing.transform_call import trace_body
from jaxlint.models.tracing.transform_spec import TRANSFORMS, Role, Transform, always
from jaxlint.values import (
    ABSTRACT,
    BATCHED,
    DIFFERENTIATED,
    STAGED,
    UNKNOWN,
    Instance,
    Partial,
    Seq,
    Tracer,
    Value,
)

PRIMITIVE = "jax.extend.core.Primitive"
ALIASES["jax.core.Primitive"] = PRIMITIVE
_RULES = "jax.interpreters"


@model(PRIMITIVE)
def _primitive(call: Call) -> Value:
    return made(call, PRIMITIVE)


def _set_rule(call: Call, primitive: Value, name: str, rule: Value) -> Value:
    if isinstance(primitive, Instance):
        objects.store_attribute(call.frame, call.node, primitive, name, rule)
    return rule


@model(*under(PRIMITIVE, "def_impl def_abstract_eval"))
def _untraced_rule(call: Call) -> Value:
    return call.arg(1)


@model(f"{_RULES}.mlir.lower_fun")
def _lower_fun(call: Call) -> Value:
    return made(call, call.name, function=call.arg(0, "fun"))


@model(f"{_RULES}.mlir.register_lowering")
def _register_lowering(call: Call) -> Value:
    """A rule for one platform may never run."""
    rule = call.arg(1, "rule")
    if isinstance(rule, Instance) and len(call.values) == 2:
        _set_rule(call, call.arg(0), "lowered", rule.fields.get("function", UNKNOWN))
    return rule


@model(f"{_RULES}.ad.primitive_jvps.__setitem__")
def _def_jvp(call: Call) -> Value:
    return _set_rule(call, call.arg(0), "jvp", call.arg(1))


@model(f"{_RULES}.batching.primitive_batchers.__setitem__")
def _def_batching(call: Call) -> Value:
    return _set_rule(call, call.arg(0), "batching", call.arg(1))


def _run_rules(call: Call, rules: dict[str, Value]) -> None:
    """Call the rule that the innermost transform calls."""
    frame, operands = call.frame, call.args[1:]
    context, given = frame.run.context, Seq("tuple", operands)
    if context.trace is None or call.open:
        return
    kind = context.trace.kind
    if kind == STAGED and "lowered" in rules:
        trace_body(call, Partial(rules["lowered"], [], call.kwargs), *operands)
    elif kind == DIFFERENTIATED and "jvp" in rules and first_tracer(given, kind):
        primals = Seq("tuple", [undifferentiated(frame, call.node, v) for v in operands])
        tangents = Seq("tuple", [UNKNOWN] * len(operands))
        calls.call(rules["jvp"], Call(frame, call.node, [primals, tangents], call.kwargs))
    elif kind == BATCHED and "batching" in rules and first_tracer(given, kind):
        whole = Seq("tuple", [_unbatched(value) for value in operands])
        axes = Seq("tuple", [UNKNOWN] * len(operands))
        calls.call(rules["batching"], Call(frame, call.node, [whole, axes], call.kwargs))


def _unbatched(value: Value) -> Value:
    """A batching rule gets whole batches, which are concrete unless they were staged before."""
    if not isinstance(value, Tracer):
        return value
    staged = all(getattr(origin.passed, "kinds", 0) & STAGED for origin in value.sources)
    return value.like(value.dtype) if staged and value.kinds & STAGED else UNKNOWN


TRANSFORMS[f"{PRIMITIVE}.bind"] = Transform(STAGED, always(Role.TRACE))


@model(f"{PRIMITIVE}.bind")
def _bind(call: Call) -> Value:
    """Keywords are the primitive's parameters, which are hashed."""
    for name, value in call.kwargs.items():
        if (tracer := first_tracer(value, ABSTRACT)) is not None:
            operand = call.operand(None, name)
            call.frame.need(call.node, tracer, Use.SHAPE, operand, "TypeError", call.name, name)
            return UNKNOWN
    primitive = call.arg(0)
    if isinstance(primitive, Instance):
        _run_rules(call, primitive.fields)
    return probable_result(call.args[1:])


@model("jax.core.concrete_or_error", "jax.extend.core.concrete_or_error")
def _concrete_or_error(call: Call) -> Value:
    value = call.arg(1, "val")
    if isinstance(value, Tracer) and value.kinds & ABSTRACT:
        operand, raises = call.operand(1, "val"), CONCRETIZATION_ERROR
        call.frame.need(call.node, value, Use.SHAPE, operand, raises, call.name, "val")
    return UNKNOWN
