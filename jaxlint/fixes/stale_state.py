"""Whether code that compiles at last would then differ from its eager self on a later call."""

from __future__ import annotations

import ast

from jaxlint.events import BadArgument, Escaped, Event, HostEffect, Refusal
from jaxlint.fixes import hazards, scopes, syntax
from jaxlint.fixes.planning import Plan
from jaxlint.values import Site, Wrap

REASON = "{} is evaluated only while tracing, so later calls may give stale results"


def check(plan: Plan) -> None:
    wraps = [trace.wrap for trace in hazards.traces(plan)]
    own = getattr(plan.events[0], "wrap", None)
    wraps += [own] if isinstance(own, Wrap) else []
    compiled = {wrap.site: wrap for wrap in wraps if wrap.transform.endswith("jit")}
    for site in compiled:
        for event in _effects(plan).get(site, ()):
            plan.doubt(REASON.format(plan.line(plan.node(event.site))))
    stack = plan.events[0].stack
    targets = [wrap.target for wrap in compiled.values() if wrap.target]
    inside = [i for i, one in enumerate(stack) if one.function in targets]
    for function in {*targets, *(one.function for one in stack[min(inside, default=len(stack)) :])}:
        for name in _changing_globals(plan.node(function.site)):
            plan.doubt(REASON.format(f"the global `{name}`"))


def _effects(plan: Plan) -> dict[Site, list[Event]]:
    """For each transform, what its function does that compiled code does not repeat."""
    done, found = plan.evidence.memo.get("effects", (0, {}))
    for event in plan.facts.events[done:]:
        if isinstance(event, BadArgument) and event.refusal is Refusal.STALE:
            found.setdefault(event.wrap.site, []).append(event)
        elif isinstance(event, Escaped) or (
            isinstance(event, HostEffect) and event.kind != "print"
        ):
            trace = event.trace
            while trace is not None:
                found.setdefault(trace.wrap.site, []).append(event)
                trace = trace.parent
    plan.evidence.memo["effects"] = len(plan.facts.events), found
    effects: dict[Site, list[Event]] = found
    return effects


@syntax.remembered
def _changing_globals(function: ast.AST) -> list[str]:
    return [n.id for n in ast.walk(function) if isinstance(n, ast.Name) and _is_changing_global(n)]


def _is_changing_global(node: ast.Name) -> bool:
    if not isinstance(scopes.owner(node.id, node), ast.Module):
        return False
    return any(scopes.function_of(binding) for binding in scopes.bindings(node.id, node))
