"""Declare static the parameters from which a value that must be concrete is computed."""

from __future__ import annotations

import ast

from jaxlint.events import BadArgument, DynamicShape, Event, NeededConcrete, Use
from jaxlint.fixes.codemods.static import annotate_static
from jaxlint.fixes.codemods.static.static_arguments import Demand, Statics
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.source import syntax

# NumPy's functions whose arguments are sizes or types, never data.
SIZED = syntax.words(
    "arange dtype empty eye fftfreq finfo identity iinfo indices ones rfftfreq tri tril_indices "
    "triu_indices zeros"
)


def repair(event: Event, plan: Plan) -> None:
    statics = Statics(plan)
    refused = 0
    # A helper may be reached from several jits, and each needs its own declaration.
    for one in plan.events:
        before = dict(statics.found)
        try:
            _collect(one, statics)
        except Decline:
            statics.found, refused = before, refused + 1
    if not statics.found:
        raise Decline
    if refused:
        plan.doubt("other callers pass a value that cannot be static, and will still fail")
        plan.last_resort = True
    for (_, name), (site, types) in statics.found.items():
        site.check_exclusive()
        annotating = plan.evidence.settings.static_style == "annotation"
        if not (annotating and annotate_static.annotate(site, name, types)):
            site.declare(name)
    statics.check_unseen_callers()
    plan.same = Same.ALWAYS
    names = " and ".join(dict.fromkeys(f"`{name}`" for _, name in statics.found))
    plan.message = f"make {names} static (each new value compiles again)"


def _collect(event: Event, statics: Statics) -> None:
    if isinstance(event, BadArgument):
        if event.argument.static:
            # An outer jit traced what an inner one needs static.
            statics.add_value(event.argument.value, Demand.NUMBER, set())
        else:
            statics.add(event.wrap, event.argument.name, Demand.NUMBER)
    elif isinstance(event, NeededConcrete):
        statics.add_value(event.value, _demand(event), set())
    elif isinstance(event, DynamicShape):
        statics.add_value(event.value, Demand.DATA, set())
    else:
        raise Decline


def _demand(event: NeededConcrete) -> Demand:
    if event.use in (Use.BRANCH, Use.WHILE_TEST):
        tests = [node for node in ast.walk(event.site.node) if isinstance(node, ast.cmpop)]
        ordered = any(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in tests)
        return Demand.EITHER if ordered or event.callee else Demand.NUMBER
    if event.use is Use.NUMPY_CALL and event.callee.rpartition(".")[2] in SIZED:
        return Demand.NUMBER
    data = (Use.NUMPY_CALL, Use.NUMPY_STORE, Use.ARRAY_INDEX, Use.FORMAT)
    if event.use is Use.SCALAR:
        return Demand.EITHER
    return Demand.DATA if event.use in data else Demand.NUMBER
