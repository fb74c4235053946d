"""Make a dataclass hashable with `frozen=True`, if nothing changes its instances."""

from __future__ import annotations

import ast

from jaxlint.events import BadArgument, Event
from jaxlint.fixes.facts import callers
from jaxlint.fixes.plan import steps
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.safety import arguments, mutation
from jaxlint.fixes.source import scopes, syntax
from jaxlint.models.tracing import statics
from jaxlint.project.nodes import Def
from jaxlint.values import Instance, Unknown


def repair(event: Event, plan: Plan) -> None:
    if not isinstance(event, BadArgument):
        raise Decline
    value = event.culprit
    if not isinstance(value, Instance):
        raise Decline
    classes = mutation.classes(plan, value)
    if len(classes) != 1:
        raise Decline
    cls, decorator = classes[0], mutation.dataclass_decorator(plan, classes[0])
    if decorator is None or mutation.option(decorator, "frozen"):
        raise Decline
    if not all(map(statics.is_hashable, value.fields.values())) or mutation.stores(plan, value):
        raise Decline
    if mutation.compares_in_part(cls):
        raise Decline
    special = ("__setattr__", "__delattr__", "__eq__", "__hash__")
    if any(isinstance(node, Def) and node.name in special for node in cls.body):
        raise Decline
    # A dataclass must be frozen exactly if its bases are.
    for node in callers.mentions(plan, cls.name):
        if node in getattr(syntax.parent(node), "bases", ()):
            raise Decline
    _check_no_new_attributes(plan, event)
    plan.require(mutation.instances_stay(plan, cls))
    plan.require(arguments.stay_distinct(plan, event.wrap, event.argument.name))
    plan.same = Same.ALWAYS
    for name, field in value.fields.items():
        if isinstance(field, Unknown | Instance):
            plan.doubt(f"its field `{name}` must be hashable too")
    if isinstance(decorator, ast.Call):
        plan.step(steps.KEYWORD, decorator, "frozen=True")
    else:
        plan.replace(decorator, f"{plan.old(decorator)}(frozen=True)")
    plan.message = f"freeze the dataclass `{cls.name}`"


def _check_no_new_attributes(plan: Plan, event: BadArgument) -> None:
    """A frozen instance also refuses attributes that are not its fields."""
    node = event.argument.node
    if isinstance(node, ast.Name) and syntax.module_of(node) is syntax.module_of(plan.site):
        for read in scopes.reads(node.id, node):
            above = syntax.parent(read)
            if isinstance(above, ast.Attribute) and (
                above.attr == "__dict__" or not isinstance(above.ctx, ast.Load)
            ):
                raise Decline
