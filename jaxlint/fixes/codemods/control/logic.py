"""Replace `and`, `or`, `not` and chained comparisons whose result is used as a value."""

from __future__ import annotations

import ast

from jaxlint.events import Event
from jaxlint.fixes.codemods.control import conditions
from jaxlint.fixes.codemods.control.choice import Arm, choose
from jaxlint.fixes.facts import hazards, kinds
from jaxlint.fixes.facts.concrete_uses import check_takes_tracer
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.safety import provenance, retyping
from jaxlint.fixes.safety.provenance import Was
from jaxlint.fixes.source import syntax


def repair(event: Event, plan: Plan) -> None:
    node = conditions.outermost(plan.site)
    above = syntax.parent(node)
    if getattr(event, "callee", "") or getattr(above, "test", None) is node:
        raise Decline
    if node in getattr(above, "ifs", ()):
        raise Decline
    if conditions.is_boolean(plan, node):
        conditions.rewrite(plan, node)
        plan.message = "combine the conditions with `&`, `|` and `jnp.logical_not`"
        forms = provenance.was(plan, node)
        forms = forms if forms == {Was.JAX} else {Was.BOOL}
    else:
        plan.replace(node, _operand(plan, node).text)
        plan.message = "choose the operand with `jnp.where`"
        forms = provenance.was(plan, node)
    check_takes_tracer(plan, node, staged=True)
    plan.require(retyping.same_uses(plan, node, forms))
    plan.same = Same.ON_JAX_ARRAYS


def _operand(plan: Plan, node: ast.expr) -> Arm:
    """On numbers, `a or b` is one of `a` and `b`, which `a | b` is not."""
    if not isinstance(node, ast.BoolOp) or not hazards.pure(plan, node):
        raise Decline
    if any(isinstance(value, ast.BoolOp | ast.UnaryOp) for value in node.values):
        raise Decline
    *tests, last = node.values
    arm = Arm.of(plan, last)
    for test in reversed(tests):
        if not kinds.traced(plan, test):
            raise Decline
        conditions.rewrite(plan, test)
        arms = (arm, Arm.of(plan, test))
        arm = choose(plan, test, *(arms if isinstance(node.op, ast.And) else arms[::-1]))
    return arm
