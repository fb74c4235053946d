"""Pass by position an argument that only `static_argnums` makes static."""

from __future__ import annotations

import ast

from jaxlint.events import BadWrap, Event, Flaw
from jaxlint.fixes.codemods.static.static_arguments import Demand, Statics
from jaxlint.fixes.facts.jit_site import POSITIONAL, JitSite
from jaxlint.fixes.plan import steps
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.source import syntax


def repair(event: Event, plan: Plan) -> None:
    if not isinstance(event, BadWrap):
        raise Decline
    site, name = JitSite(plan, event.wrap), event.subject
    plan.same = Same.ALWAYS
    if isinstance(name, int):
        if not 0 <= name < len(event.wrap.names):
            raise Decline
        name = event.wrap.names[name]
    if site.word not in POSITIONAL:
        if event.flaw is not Flaw.NOT_APPLIED:
            raise Decline
        # Under jit, to name it in both declarations serves every way of calling.
        statics = Statics(plan)
        statics.add(event.wrap, name, Demand.NUMBER)
        statics.check_unseen_callers()
        site.declare(name)
        plan.message = f"declare `{name}` static both by name and by position"
        return
    call = plan.site
    if not isinstance(call, ast.Call) or syntax.is_spread(call) or not call.keywords:
        raise Decline
    if call.keywords[0].arg != name or len(call.args) != site.position(name):
        raise Decline
    plan.step(steps.REPLACE, call.keywords[0], syntax.written(call.keywords[0].value))
    plan.message = f"pass `{name}` by position"
