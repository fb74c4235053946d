"""Use `equinox.filter_jit` for a module that holds functions or strings beside its arrays."""

from __future__ import annotations

from jaxlint.events import BadArgument, Event
from jaxlint.fixes.facts.jit_site import JitSite
from jaxlint.fixes.plan.planning import Decline, Plan
from jaxlint.values import External, Instance


def repair(event: Event, plan: Plan) -> None:
    if not isinstance(event, BadArgument) or not isinstance(event.argument.value, Instance):
        raise Decline
    cls = event.argument.value.cls
    bases = [cls] if isinstance(cls, External) else cls.mro
    if not any(isinstance(base, External) and base.name.startswith("equinox.") for base in bases):
        raise Decline
    site = JitSite(plan, event.wrap)
    if event.wrap.transform != "jax.jit" or event.wrap.options:
        raise Decline
    site.check_exclusive()
    plan.replace(site.transform, plan.name("equinox.filter_jit", site.node))
    plan.message = "use `equinox.filter_jit`"
    plan.doubt("Python numbers become static too, so each new value compiles again")
