"""Give one of two uses of a key a key of its own."""

from __future__ import annotations

import ast
from itertools import count

from jaxlint.events import Event, KeyReused, Reuse
from jaxlint.fixes.plan.planning import Decline, Plan
from jaxlint.fixes.source import scopes, syntax

_NESTED = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def repair(event: Event, plan: Plan) -> None:
    if not isinstance(event, KeyReused) or event.kind in (Reuse.EACH_LEAF, Reuse.EACH_ROW):
        raise Decline
    plan.doubt("the numbers that are drawn change")
    operand = event.operand
    if event.spare and isinstance(operand, ast.Name) and _is_at_hand(event.spare, operand):
        plan.replace(operand, event.spare)
        plan.message = f"use the fresh key `{event.spare}`"
    elif event.kind is not Reuse.NOT_ADVANCED and _is_one_variable(event.first_operand, operand):
        _split_before(event.first_operand, event.kind, plan)
    else:
        raise Decline


def _is_at_hand(name: str, at: ast.AST) -> bool:
    return scopes.is_bound(name, at) and scopes.owner(name, at) is scopes.scope_of(at)


def _is_one_variable(first: ast.expr | None, second: ast.expr | None) -> bool:
    """Splitting spends the key too, so the second use must see the variable's new value."""
    if not (isinstance(first, ast.Name) and isinstance(second, ast.Name) and first.id == second.id):
        return False
    return scopes.owner(first.id, first) is scopes.owner(second.id, second)


def _was_read_before(key: ast.Name) -> bool:
    reads = (read for one in scopes.reaching(key.id, key) for read in scopes.reached(key.id, one))
    return any((read.lineno, read.col_offset) < (key.lineno, key.col_offset) for read in reads)


def _split_before(key: ast.expr | None, kind: Reuse, plan: Plan) -> None:
    if not isinstance(key, ast.Name) or scopes.owner(key.id, key) is not scopes.scope_of(key):
        raise Decline
    statement, above = syntax.statement(key), list(syntax.ancestors(key))
    indent = syntax.indentation(statement)
    is_nested = any(isinstance(node, _NESTED) for node in above[: above.index(statement)])
    if indent is None or is_nested or hasattr(statement, "body"):
        raise Decline
    if kind is Reuse.EACH_ROUND and not any(isinstance(n, (ast.For, ast.While)) for n in above):
        # The loop is JAX's or a caller's, and would not carry the new key on.
        raise Decline
    if kind is Reuse.KEPT and _was_read_before(key):
        # What is handed on may be a copy that was taken then.
        raise Decline
    names = (f"subkey{number if number > 1 else ''}" for number in count(1))
    fresh = next(name for name in names if not syntax.mentions(key, name))
    split = f"{key.id}, {fresh} = {plan.name('jax.random.split', statement)}({key.id})"
    plan.replace(key, fresh)
    plan.replace_run(statement, statement, f"{split}\n{indent}{plan.old(statement)}")
    plan.message = f"split `{key.id}` before it is used"
