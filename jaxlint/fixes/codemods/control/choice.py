"""Choosing between two values by a traced condition."""

from __future__ import annotations

import ast
from typing import NamedTuple

from jaxlint.fixes.facts import hazards, kinds
from jaxlint.fixes.plan.planning import Decline, Plan
from jaxlint.fixes.safety import call_graph, speculation
from jaxlint.fixes.source import scopes, syntax
from jaxlint.values import Dict, Instance, Seq, Unknown


class Arm(NamedTuple):
    text: str
    # The expressions whose shapes and dtypes it has; several if it is itself a choice.
    like: list[ast.expr]
    # What evaluating it evaluates.
    code: list[ast.expr]

    @classmethod
    def of(cls, plan: Plan, node: ast.expr) -> Arm:
        return cls(plan.text(node), [node], [node])


def choose(plan: Plan, test: ast.expr, yes: Arm, no: Arm) -> Arm:
    """`jnp.where`, or `lax.cond` where to evaluate the other arm could spoil a gradient."""
    like, code = yes.like + no.like, yes.code + no.code
    for value in (value for node in like for value in kinds.values(plan, node)):
        if not kinds.is_numeric(value) and not isinstance(value, Unknown | Seq | Dict | Instance):
            raise Decline
    inner = [node for part in code for node in ast.walk(part)]
    _check_calls(plan, inner)
    plan.require(speculation.is_total(plan, code))
    if any(isinstance(v, Seq | Dict | Instance) for node in like for v in kinds.values(plan, node)):
        plan.doubt("the arms must be pytrees of one structure, with the same shapes and dtypes")
        arms = f"lambda: {yes.text}, lambda: {no.text}"
        return Arm(f"{plan.name('jax.lax.cond', test)}({plan.text(test)}, {arms})", like, code)
    plan.require(speculation.are_alike(plan, like, test))
    plan.require(speculation.keeps_gradient(plan, [yes.like + yes.code, no.like + no.code], False))
    parts = f"{plan.text(test)}, {yes.text}, {no.text}"
    text = f"{plan.jnp('where', test)}({parts})"
    if _may_spoil_gradient(plan, inner):
        texts = [_as_float(arm) for arm in (yes, no)]
        computed = [arm for arm, new in zip((yes, no), texts, strict=True) if new == arm.text]
        floats = ("float" in {kinds.dtype(plan, node) for node in arm.like} for arm in computed)
        if all(floats) and all(kinds.same_shape(plan, like[0], node, test) for node in like):
            parts = f"{plan.text(test)}, lambda: {texts[0]}, lambda: {texts[1]}"
            text = f"{plan.name('jax.lax.cond', test)}({parts})"
        else:
            plan.doubt("the arm that is not taken may make the gradient NaN")
    return Arm(text, like, [*code, test])


def _may_spoil_gradient(plan: Plan, nodes: list[ast.AST]) -> bool:
    """An unused arm gets a gradient of zero, which a NaN in its inputs or slope turns to NaN."""
    for node in nodes if call_graph.may_be_differentiated(plan) else ():
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            if not syntax.is_literal(node.left) and not syntax.is_literal(node.right):
                return True
        elif isinstance(node, ast.BinOp | ast.Call) and not isinstance(
            getattr(node, "op", None), ast.Add | ast.Sub
        ):
            return True
    return False


def _as_float(arm: Arm) -> str:
    """`lax.cond` does not promote, so a whole number is written as the float that it equals."""
    whole = syntax.integer(arm.like[0]) if arm.like == arm.code and len(arm.like) == 1 else None
    return arm.text if whole is None else f"{whole}.0"


def check_harmless(plan: Plan, code: ast.expr) -> None:
    """Check that code from one arm can run whatever the condition."""
    nodes = list(ast.walk(code))
    _check_calls(plan, nodes)
    plan.require(speculation.is_total(plan, [code]))
    if _may_spoil_gradient(plan, nodes):
        plan.doubt("the arm that is not taken may make the gradient NaN")


def _check_calls(plan: Plan, nodes: list[ast.AST]) -> None:
    for node in nodes:
        if isinstance(node, ast.NamedExpr | ast.Yield | ast.Await):
            raise Decline
        if isinstance(node, ast.Call) and not hazards.pure(plan, node):
            around = {scopes.function_of(node), *(a.function.node for a in plan.events[0].stack)}
            # With both arms evaluated, a recursion would never end.
            if any(f.node in around for f in plan.facts.callees.get(node, ())):
                raise Decline
