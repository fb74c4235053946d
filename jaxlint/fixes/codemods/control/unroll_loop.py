"""Run a `fori_loop` in Python, where its body needs the counter concrete."""

from __future__ import annotations

import ast

from jaxlint.events import Event, NeededConcrete
from jaxlint.fixes.facts import kinds
from jaxlint.fixes.plan.planning import Decline, Plan
from jaxlint.fixes.source import scopes, syntax


def repair(event: Event, plan: Plan) -> None:
    if not isinstance(event, NeededConcrete) or len(event.value.sources) != 1:
        raise Decline
    [origin] = event.value.sources
    wrap = origin.trace.wrap
    if wrap.transform != "jax.lax.fori_loop" or wrap.names[:1] != [origin.name]:
        raise Decline
    # Under another transform, a JAX operation on the counter would be traced all the same.
    if event.value.op is not None and origin.trace.parent is not None:
        raise Decline
    call = plan.node(wrap.site)
    if not isinstance(call, ast.Call) or len(call.args) != 4 or syntax.is_spread(call):
        raise Decline
    lower, upper, body, first = call.args
    statement = syntax.parent(call)
    if not isinstance(statement, ast.Assign | ast.Return) or not isinstance(body, ast.Name):
        raise Decline
    if kinds.traced(plan, lower) or kinds.traced(plan, upper):
        raise Decline
    counter, carry = (_unused(word, call) for word in ("step", "carry"))
    bounds = [upper] if syntax.integer(lower) == 0 else [lower, upper]
    steps = f"{plan.name('builtins.range', call)}({', '.join(map(plan.text, bounds))})"
    plan.replace(call, carry)
    indent = syntax.indentation(statement) or ""
    lines = [
        f"{carry} = {plan.text(first)}",
        f"for {counter} in {steps}:",
        f"{syntax.indentation_step(statement)}{carry} = {body.id}({counter}, {carry})",
        plan.text(statement),
    ]
    plan.replace_run(statement, statement, f"\n{indent}".join(lines))
    plan.message = "run the loop in Python"
    plan.doubt("every step is traced on its own, so a long loop gets slow")


def _unused(word: str, at: ast.AST) -> str:
    while scopes.bindings(word, at) or scopes.reads(word, at):
        word += "_"
    return word
