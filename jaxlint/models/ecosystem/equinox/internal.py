"""What libraries built on Equinox use: filtered primitives and rules, and staged loops."""

from __future__ import annotations

from jaxlint.engine.core.closures import captured
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import first_tracer, is_none, probable_result
from jaxlint.engine.semantics import calls
from jaxlint.models.jax.primitives import PRIMITIVE
from jaxlint.models.jax.reverse_mode import without_loops
from jaxlint.models.registry import MODULES, external, made, model, under
from jaxlint.models.tracing.pytrees import leaves, map_tree
from jaxlint.models.tracing.transform_call import call_wrap, make_wrap, trace_body
from jaxlint.models.tracing.transform_spec import TRANSFORMS, Role, Transform, always
from jaxlint.values import (
    DIFFERENTIATED,
    NONE,
    STAGED,
    UNKNOWN,
    Function,
    Instance,
    Native,
    Seq,
    Value,
)

INTERNAL = "equinox.internal"
MODULES.add(INTERNAL)
_STAGING = Transform(STAGED, always(Role.ARRAYS))
TRANSFORMS.update(
    dict.fromkeys([f"{INTERNAL}.filter_primitive_bind", "equinox.filter_closure_convert"], _STAGING)
)
TRANSFORMS[f"{INTERNAL}.while_loop"] = Transform(STAGED, always(Role.TRACE))


@model(
    *under(INTERNAL, "filter_primitive_def filter_primitive_jvp filter_primitive_batching"),
    *under(INTERNAL, "nondifferentiable nondifferentiable_backward nontraceable nonbatchable"),
    f"{INTERNAL}.error_if",
)
def _as_it_is(call: Call) -> Value:
    return call.arg(0)


@model(f"{INTERNAL}.create_vprim")
def _vectorised_primitive(call: Call) -> Value:
    return made(call, PRIMITIVE, lowered=call.arg(1, "impl"))


@model(f"{INTERNAL}.filter_primitive_bind")
def _bind(call: Call) -> Value:
    primitive = call.arg(0)
    rule = primitive.fields.get("lowered") if isinstance(primitive, Instance) else None
    if rule is None or call.open or not call.frame.run.context.staging:
        return calls.unfollowed(call)
    return trace_body(call, rule, *call.args[1:])


@model(f"{INTERNAL}.while_loop")
def _while_loop(call: Call) -> Value:
    state = _buffered(call, call.arg(2, "init_val"))
    trace_body(call, call.arg(0, "cond_fun"), state)
    return trace_body(call, call.arg(1, "body_fun"), state)


@model(f"{INTERNAL}.scan")
def _scan(call: Call) -> Value:
    if call.open:
        return calls.unfollowed(call)
    given = call.plain(call.arg(0, "f"), _buffered(call, call.arg(1, "init")), call.arg(2, "xs"))
    return calls.call(external("jax.lax.scan"), given)


def _buffered(call: Call, carry: Value) -> Value:
    """A carry without the parts that `buffers` picks, which become objects of Equinox's own."""
    pick = call.kwargs.get("buffers", NONE)
    if is_none(pick):
        return carry
    picked = set(leaves(call.frame, call.node, calls.call(pick, call.plain(carry))).values())
    buffer = made(call, f"{INTERNAL}.Buffer")
    return map_tree(call.frame, call.node, carry, lambda one, _: buffer if one in picked else one)


@model("equinox.filter_closure_convert")
def _closure_convert(call: Call) -> Value:
    """The function is traced once. Calls of what is returned replay that trace."""
    if isinstance(function := call.arg(0), Function) and not captured(function):
        # With no closure to convert, it is left as it is.
        return function
    call_wrap(make_wrap(call, call.name, call.arg(0), {}), call.with_args(call.args[1:]))
    return UNKNOWN


@model("equinox.filter_custom_jvp", "equinox.filter_custom_vjp")
def _custom_rule(call: Call) -> Value:
    define = Native(lambda rule: rule.arg(0))
    rules = dict.fromkeys(("def_jvp", "defjvp", "def_fwd", "def_bwd", "defvjp"), define)
    return made(call, "equinox.CustomRule", function=call.arg(0), **rules)


@model("equinox.CustomRule.__call__")
def _call_custom_rule(call: Call) -> Value:
    """Under `grad` a rule runs in the function's place."""
    owner, site = call.arg(0), call.with_args(call.args[1:])
    if not isinstance(owner, Instance) or first_tracer(Seq("tuple", site.args), DIFFERENTIATED):
        return probable_result(site.values)
    return without_loops(site, calls.call(owner.fields.get("function", UNKNOWN), site))
