"""Keep a number traced where `float()`, `int()`, `.item()` or `math` took it to the host."""

from __future__ import annotations

import ast
from typing import cast

from jaxlint.events import Event, NeededConcrete
from jaxlint.fixes import hazards, kinds, sharing, syntax
from jaxlint.fixes.flow import Flow
from jaxlint.fixes.planning import Decline, Plan
from jaxlint.fixes.tolerance import check_takes_tracer

SAME = (
    "cbrt copysign cos cosh degrees exp exp2 expm1 fabs fmod hypot isfinite isinf isnan log log10 "
    "log1p log2 radians sin sinh sqrt tan tanh"
)
MATH = {
    **{name: f"jax.numpy.{name}" for name in SAME.split()},
    **{
        f"a{name}": f"jax.numpy.arc{name}"
        for name in syntax.words("cos cosh sin sinh tan tan2 tanh")
    },
    **{name: f"jax.scipy.special.{name}" for name in ("erf", "erfc", "gamma")},
    "lgamma": "jax.scipy.special.gammaln",
    "pow": "jax.numpy.float_power",
}
BINARY = ("atan2", "copysign", "fmod", "hypot", "pow")
ROUNDING = ("ceil", "floor", "trunc")


def repair(event: Event, plan: Plan) -> None:
    call = plan.site
    if not isinstance(event, NeededConcrete) or not isinstance(call, ast.Call):
        raise Decline
    if call.keywords or syntax.is_spread(call):
        raise Decline
    library, _, name = event.callee.rpartition(".")
    if event.callee == "jax.Array.item" and isinstance(call.func, ast.Attribute) and not call.args:
        _item(plan, call, call.func.value)
    elif kinds.external(plan, call.func) != event.callee:
        raise Decline
    elif library == "math":
        _math(plan, call, name)
    elif event.callee in ("builtins.float", "builtins.int") and len(call.args) == 1:
        _convert(plan, call, call.args[0], name)
    else:
        raise Decline
    check_takes_tracer(plan, call)
    if name in ("int", *ROUNDING) or (name == "item" and event.value.dtype != "float"):
        _check_range(plan, call)
    sharing.check_not_shared(plan, event.operand)


def _check_range(plan: Plan, call: ast.Call) -> None:
    """Python's integers never overflow, and JAX's do."""
    for node in [call, *Flow(plan, call).ends]:
        while isinstance(syntax.parent(node), ast.BinOp | ast.UnaryOp):
            node = cast(ast.expr, syntax.parent(node))
            raised = isinstance(getattr(node, "op", None), ast.Pow | ast.LShift)
            if raised and kinds.dtype(plan, node) == "int":
                plan.doubt(f"{syntax.brief(node)} may overflow JAX's 32-bit integers")
        if hazards.has_wide_integer(node, limit=2**16):
            plan.doubt(f"{syntax.brief(node)} may overflow JAX's 32-bit integers")


def _convert(plan: Plan, call: ast.Call, value: ast.expr, name: str) -> None:
    narrow = syntax.source_of(call).has("float16")
    if name == "float" == kinds.dtype(plan, value) and not narrow:
        plan.replace(call, plan.text(value))
        plan.message = "drop the needless `float()`"
    else:
        plan.replace(
            call, f"{plan.jnp('asarray', call)}({plan.text(value)}, {plan.text(call.func)})"
        )
        plan.message = f"convert with JAX in place of `{name}()`"


def _item(plan: Plan, call: ast.Call, value: ast.expr) -> None:
    text = plan.text(value) if kinds.scalar(plan, value) else f"{plan.atom(value)}.reshape(())"
    element = kinds.dtype(plan, value)
    if element == "int":
        # A narrow integer would wrap around, as Python's does not.
        text = f"{plan.atom(value) if kinds.scalar(plan, value) else text}.astype(int)"
    elif element != "float" and any(_is_operand(node) for node in Flow(plan, call).ends):
        plan.doubt("arithmetic on it will now follow the array's dtype")
    # With jit disabled, no gradient flows through `.item()`.
    if hazards.differentiated(plan) and element != "int":
        text = f"{plan.name('jax.lax.stop_gradient', call)}({text})"
    plan.replace(call, text)
    plan.message = "drop the needless `.item()`"


def _is_operand(node: ast.AST) -> bool:
    return isinstance(syntax.parent(node), ast.BinOp | ast.UnaryOp | ast.AugAssign)


def _math(plan: Plan, call: ast.Call, name: str) -> None:
    if name in ROUNDING and len(call.args) == 1:
        rounded = f"{plan.jnp(name, call)}({plan.text(call.args[0])})"
        plan.replace(call, f"{rounded}.astype({plan.name('builtins.int', call)})")
    elif name == "log" and len(call.args) == 2:
        value, base = (f"{plan.jnp('log', call)}({plan.text(a)})" for a in call.args)
        plan.replace(call, f"{value} / {base}")
    elif name in MATH and len(call.args) == 1 + (name in BINARY):
        plan.replace(call.func, plan.name(MATH[name], call))
    else:
        raise Decline
    plan.message = f"use JAX's counterpart of `math.{name}`"
