"""Give `nonzero` and its kin a fixed size, with padding that no use of the indices can see."""

from __future__ import annotations

import ast

from jaxlint.events import Event
from jaxlint.fixes.codemods.shapes.index_uses import IndexUses
from jaxlint.fixes.codemods.shapes.selection import Visible
from jaxlint.fixes.facts import hazards, kinds
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.source import precedence, syntax

SPELLINGS = ("nonzero", "where", "flatnonzero", "argwhere")


def repair(event: Event, plan: Plan) -> None:
    call = plan.site
    if not isinstance(call, ast.Call) or call.keywords or syntax.is_spread(call):
        raise Decline
    library, _, name = kinds.callee(plan, call).rpartition(".")
    given = [call.func.value] if library == "jax.Array" and hasattr(call.func, "value") else []
    given += call.args
    if name not in SPELLINGS or library not in ("numpy", "jax.numpy", "jax.Array"):
        raise Decline
    if len(given) != 1 or not hazards.pure(plan, given[0]) or isinstance(given[0], ast.List):
        raise Decline
    mask, size = given[0], _size(plan, given[0])
    # The uses are tried on a plan of their own, as one that sees the padding undoes the rest.
    try:
        IndexUses(Plan(plan.evidence, plan.events), call, name, mask).rewrite()
    except Visible as visible:
        fill = None
        plan.message = "give the indices a fixed size"
        place = plan.line(visible.node)
        plan.doubt(f"{syntax.brief(visible.node)} on {place} would see the padding of zeros")
    else:
        fill = IndexUses(plan, call, name, mask).rewrite()
        size = size if fill else "1"
        plan.message = "give the indices a fixed size, with padding that changes no result"
    if library == "numpy" or (library, name) == ("jax.numpy", "nonzero"):
        plan.replace(call.func, plan.jnp("where" if name == "nonzero" else name, call))
    plan.keyword(call, "size", size)
    if fill:
        plan.keyword(call, "fill_value", fill)
    plan.same = Same.IN_TRACE if library == "numpy" else Same.ON_JAX_ARRAYS


def _size(plan: Plan, mask: ast.expr) -> str:
    """The mask's size, by way of the one array that it is computed from if there is one."""
    node = mask
    while parts := kinds.operands(plan, node):
        arrays = [
            part for part in parts if kinds.traced(plan, part) or not kinds.scalar(plan, part)
        ]
        if len(arrays) != 1 or not kinds.always_traced(plan, arrays[0]):
            break
        node = arrays[0]
    return f"{plan.text(node, precedence.ATOM)}.size"
