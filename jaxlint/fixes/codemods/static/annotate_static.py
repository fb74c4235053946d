"""Write `Static[T]` and `jaxlint.jit`; and repair a `Static` that plain `jax.jit` ignores."""

from __future__ import annotations

import ast

from jaxlint.events import BadWrap, Event
from jaxlint.fixes.codemods.static.static_arguments import Demand, Statics
from jaxlint.fixes.facts import callers, kinds
from jaxlint.fixes.facts.jit_site import JitSite
from jaxlint.fixes.plan import steps
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.source import syntax
from jaxlint.project.nodes import Def
from jaxlint.values import Function, Partial

SIMPLE_TYPES = ("bool", "int", "float", "str", "NoneType")


def repair(event: Event, plan: Plan) -> None:
    if not isinstance(event, BadWrap):
        raise Decline
    site = JitSite(plan, event.wrap)
    marked = syntax.parameters(site.function) if site.function else []
    names = [p.arg for p in marked if p.annotation and "Static[" in ast.unparse(p.annotation)]
    statics = Statics(plan)
    for name in dict.fromkeys([str(event.subject), *names]):
        statics.add(event.wrap, name, Demand.NUMBER)
    site.check_exclusive()
    plan.message = "use `jaxlint.jit`, which honours `Static`"
    if _can_switch(site):
        _switch(site)
    else:
        plan.message = f"declare `{event.subject}` static"
        site.declare(str(event.subject))
    for (place, name), (outer, _) in statics.found.items():
        if place != event.wrap.site:
            outer.declare(name)
    statics.check_unseen_callers()
    plan.same = Same.ALWAYS


def annotate(site: JitSite, name: str, types: set[str]) -> bool:
    """Mark a parameter `Static`. False where an annotation would have no effect."""
    plan, parameter = site.plan, site.parameter(name)
    if parameter is None or not isinstance(site.function, Def) or not _can_switch(site):
        return False
    if not site.decorates and _is_transformed_elsewhere(site, site.function):
        return False
    if name in site.declared("donate_argnames") or "in_shardings" in site.wrap.options:
        raise Decline
    if site.position(name) in site.declared("donate_argnums"):
        raise Decline
    static, old = plan.name("jaxlint.Static", site.function), parameter.annotation
    if old is not None:
        plan.step(steps.ANNOTATE, old, f"{static}[{syntax.written(old)}]")
    else:
        _add_annotation(plan, parameter, f"{static}[{_type(plan, parameter, types)}]")
    _switch(site)
    return True


def _add_annotation(plan: Plan, parameter: ast.arg, annotation: str) -> None:
    source, default = syntax.source_of(parameter), syntax.default(parameter)
    span, text = source.span(parameter), f"{parameter.arg}: {annotation}"
    # With an annotation, `=` gets its spaces.
    if default and syntax.start(default) == (parameter.lineno, syntax.end(parameter)[1] + 1):
        span, text = span._replace(end_column=span.end_column + 1), f"{text} = "
    plan.step_at(steps.ANNOTATE, span, text)


def _type(plan: Plan, parameter: ast.arg, types: set[str]) -> str:
    default = syntax.default(parameter)
    if default is not None:
        types = types | {str(kinds.dtype_of(value)) for value in kinds.values(plan, default)}
    if not types or not types <= set(SIMPLE_TYPES) or types == {"NoneType"}:
        return "tuple" if types == {"tuple"} else plan.name("typing.Any", parameter)
    return " | ".join(name.removesuffix("Type") for name in SIMPLE_TYPES if name in types)


def _can_switch(site: JitSite) -> bool:
    """Whether `jaxlint.jit` can stand here and see the function's annotations."""
    inner = site.wrap.inner
    while isinstance(inner, Partial):
        inner = inner.function
    direct = isinstance(inner, Function) and inner.node is site.function
    if site.wrap.transform == "jaxlint.jit":
        return direct
    aliased = any(isinstance(value, Partial) for value in kinds.values(site.plan, site.transform))
    return direct and not aliased and site.wrap.transform == "jax.jit"


def _is_transformed_elsewhere(site: JitSite, function: Def) -> bool:
    others = callers.uses(site.plan, function).others
    return any(not syntax.within(node, site.node) for node in others)


def _switch(site: JitSite) -> None:
    if site.wrap.transform != "jaxlint.jit":
        site.plan.step(steps.ANNOTATE, site.transform, site.plan.name("jaxlint.jit", site.node))
