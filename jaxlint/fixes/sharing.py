"""Whether code that a fix moves to JAX also runs on the host, where it works as it is."""

from __future__ import annotations

import ast

from jaxlint.fixes import kinds, syntax
from jaxlint.fixes.callers import decorators, uses
from jaxlint.fixes.planning import Plan
from jaxlint.project.nodes import Def
from jaxlint.values import Array, Unknown, Wrap


def check_not_shared(plan: Plan, operand: ast.AST | None, in_jax: bool = False) -> None:
    """Doubt the fix if so. Code that is `in_jax` already is the same for a host's JAX arrays."""
    if plan.doubts:
        return
    reason = "this code also runs outside the trace, where it would now give a 32-bit JAX array"
    if isinstance(operand, ast.Compare) and isinstance(operand.ops[0], ast.In | ast.NotIn):
        operand = operand.left
    seen = kinds.values(plan, operand) if operand else []
    concrete = [v for v in seen if not kinds.has_tracer(v) and not isinstance(v, Unknown)]
    if any(not (in_jax and isinstance(v, Array) and not v.numpy) for v in concrete):
        plan.doubt(reason)
        return
    for function, calls in _helpers(plan):
        for other in uses(plan, function).calls:
            followed = concrete and plan.facts.callees.get(other)
            if other not in calls and not followed and not _is_traced(plan, other):
                plan.doubt(f"{reason}, if {plan.line(other)} calls it there")
                return


def _helpers(plan: Plan) -> list[tuple[syntax.Callable, set[ast.AST]]]:
    """The functions between a transform and the fault, each with its calls that lead there."""
    found: dict[syntax.Callable, set[ast.AST]] = {}
    for event in plan.events:
        wrap = event.trace.wrap if event.trace else None
        for activation in reversed(event.stack):
            function = activation.function
            plan.node(function.site)
            if wrap and wrap.site.node in decorators(function.node):
                break
            calls = found.setdefault(function.node, set())
            calls.update([activation.call.node] if activation.call else [])
            if wrap is None or (wrap.target and wrap.target.node is function.node):
                break
    return list(found.items())


def _is_traced(plan: Plan, call: ast.Call) -> bool:
    given = (value for node in syntax.arguments(call) for value in kinds.values(plan, node))
    if any(kinds.has_tracer(value) for value in given) or call in plan.facts.traced:
        return True
    if any(isinstance(value, Wrap) for value in kinds.values(plan, call.func)):
        return True
    around = (node for node in syntax.ancestors(call) if isinstance(node, Def))
    return any("jit" in ast.unparse(d) for function in around for d in function.decorator_list)
