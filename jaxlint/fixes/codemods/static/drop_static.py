"""Drop a declaration that marks an array static, or that names no parameter."""

from __future__ import annotations

import ast

from jaxlint.events import BadArgument, BadWrap, Event, Flaw, Refusal
from jaxlint.fixes.facts import kinds
from jaxlint.fixes.facts.concrete_uses import check_takes_tracer
from jaxlint.fixes.facts.jit_site import NAMES, NUMBERS, JitSite, crossings
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.safety import provenance, retyping
from jaxlint.fixes.safety.provenance import Was
from jaxlint.fixes.source import syntax
from jaxlint.values import Array, Class, Const, Dict, Instance, Seq, Tracer, Unknown, Value


def repair(event: Event, plan: Plan) -> None:
    plan.same = Same.ALWAYS
    if isinstance(event, BadArgument):
        _trace_array(event, plan)
    elif isinstance(event, BadWrap) and event.flaw is Flaw.NO_SUCH_PARAMETER:
        _drop_stale(event, plan)
    else:
        raise Decline


def _drop_stale(event: BadWrap, plan: Plan) -> None:
    site = JitSite(plan, event.wrap)
    site.check_exclusive()
    if event.option not in (NAMES, NUMBERS):
        raise Decline
    # If it was a misspelling, the parameter that was meant gets a finding of its own next.
    site.retract([event.subject])
    plan.message = f"drop `{event.subject}` from `{event.option}`"


def _trace_array(event: BadArgument, plan: Plan) -> None:
    site, name = JitSite(plan, event.wrap), event.argument.name
    site.check_exclusive()
    varies = event.refusal is Refusal.VARIES
    if not varies and not isinstance(event.culprit, Array | Tracer | Instance | Dict):
        raise Decline
    calls = [one for one in crossings(plan, event.wrap) if not one.assumed]
    forms: set[Was] = set()
    for argument in (a for call in calls for a in call.arguments if a.name == name):
        _check_traceable(plan, argument.value)
        forms |= _forms(argument.value)
    parameter, position = site.parameter(name), site.position(name)
    if parameter is None or "in_shardings" in event.wrap.options:
        raise Decline
    if isinstance(getattr(syntax.default(parameter), "value", None), str):
        raise Decline
    # The fix loop withdraws this fix if a field turns out to be needed concrete.
    if not isinstance(event.argument.value, Instance):
        check_takes_tracer(plan, parameter, staged=True)
    plan.require(retyping.same_uses(plan, parameter, forms))
    for use in site.unseen_uses():
        if isinstance(syntax.parent(use), ast.Call) and not plan.facts.callees.get(
            syntax.parent(use)
        ):
            plan.doubt(f"{plan.line(use)} may pass something that cannot be traced")
    site.retract([name] if position is None else [name, position])
    plan.message = f"let `{name}` be traced"
    if varies:
        plan.doubt("it becomes a 32-bit array inside the function")


def _forms(value: Value, depth: int = 0) -> set[Was]:
    """What an argument is while it is static. A host value inside a container is not followed."""
    found = set()
    for one in kinds.options(value):
        parts = (
            list(one.fields.values())
            if isinstance(one, Instance)
            else getattr(one, "members", None)
        )
        if parts is not None:
            inner = {w for part in parts for w in _forms(part, depth + 1)} if depth < 8 else None
            found.add(Was.JAX if inner is not None and inner <= {Was.JAX} else Was.UNKNOWN)
        elif isinstance(one, Tracer) or (isinstance(one, Const) and one.value is None):
            found.add(Was.JAX)
        else:
            found.add(provenance.of_value(one))
    return found


def _check_traceable(plan: Plan, value: Value, depth: int = 0) -> None:
    for one in kinds.options(value):
        parts: list[Value] = []
        if isinstance(one, Dict) or (isinstance(one, Seq) and one.type in ("tuple", "list")):
            parts = one.members
        elif isinstance(one, Instance) and _is_pytree(one):
            parts = list(one.fields.values())
        elif isinstance(one, Unknown):
            plan.doubt("every caller must pass arrays or numbers for it")
        elif kinds.dtype_of(one) == "str" or (
            not kinds.is_numeric(one) and not (isinstance(one, Const) and one.value is None)
        ):
            raise Decline
        for part in parts if depth < 8 else ():
            _check_traceable(plan, part, depth + 1)


def _is_pytree(value: Instance) -> bool:
    inherited = value.cls.inherited(lambda traits: traits.inherited_pytree)
    return bool(inherited or (isinstance(value.cls, Class) and value.cls.traits.pytree))
