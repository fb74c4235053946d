"""Pass the option by which `bincount`, `delete` or `roots` gets a result of fixed shape."""

from __future__ import annotations

import ast

from jaxlint.events import DynamicShape, Event
from jaxlint.fixes.facts import kinds
from jaxlint.fixes.plan.planning import Decline, Plan
from jaxlint.fixes.source import syntax


def repair(event: Event, plan: Plan) -> None:
    call = plan.site
    if not isinstance(event, DynamicShape) or not isinstance(call, ast.Call):
        raise Decline
    name = kinds.callee(plan, call)
    least = syntax.keyword(call, "minlength")
    if name == "jax.numpy.bincount" and least and not kinds.traced(plan, least):
        plan.replace(syntax.parent(least), f"length={plan.text(least)}")
        plan.message = "count into a fixed number of bins"
        plan.doubt(f"values from {syntax.brief(least)} up are dropped, where they added bins")
    elif name == "jax.numpy.delete" and len(call.args) > 1:
        plan.keyword(call, "assume_unique_indices", "True")
        plan.message = "promise that the indices are distinct"
        plan.doubt("they must be, and in range")
    elif name == "jax.numpy.roots":
        plan.keyword(call, "strip_zeros", "False")
        plan.message = "keep leading zeros"
        plan.doubt("each leading zero adds a NaN to the roots")
    else:
        raise Decline
