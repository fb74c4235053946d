"""Whether an object stays as it was built, which a static argument must."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.fixes.facts import callers, kinds
from jaxlint.fixes.plan.planning import Decline, Plan
from jaxlint.fixes.safety import escape
from jaxlint.fixes.source import scopes, syntax
from jaxlint.models.python.records import fields_of
from jaxlint.models.tracing import statics
from jaxlint.values import (
    Array,
    Class,
    Dict,
    External,
    Instance,
    Native,
    Partial,
    Seq,
    Site,
    Tracer,
    Unknown,
    Value,
    Wrap,
)

# Outside classes whose instances cannot change.
IMMUTABLE = ("optax.GradientTransformation",)
# They assign to the fields of the namespace that they are given.
PARSERS = ("parse_args", "parse_intermixed_args", "parse_known_args")
STALE = "if the object is changed after the first call, later calls give stale results"


def classes(plan: Plan, value: Instance) -> list[ast.ClassDef]:
    """The definitions of an object's class and of its bases in the project."""
    bases = value.cls.mro if isinstance(value.cls, Class) else []
    sites = [Site(base.scope.module.path, base.node) for base in bases if isinstance(base, Class)]
    return [node for node in map(plan.node, sites) if isinstance(node, ast.ClassDef)]


def dataclass_decorator(plan: Plan, node: ast.ClassDef) -> ast.expr | None:
    for decorator in node.decorator_list:
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        if kinds.external(plan, named) == "dataclasses.dataclass":
            return decorator
    return None


def option(decorator: ast.expr, name: str) -> object:
    node = syntax.keyword(decorator, name) if isinstance(decorator, ast.Call) else None
    return getattr(node, "value", None)


def stores(plan: Plan, value: Instance) -> list[ast.AST]:
    """Everywhere in the project that a field of this object may be assigned or deleted."""
    own = classes(plan, value)
    inside = [node for cls in own for node in ast.walk(cls) if isinstance(node, ast.Attribute)]
    names = {*value.fields, *(node.attr for node in inside if _on_self(node))}
    found: list[ast.AST] = []
    for node in (node for name in sorted(names) for node in callers.mentions(plan, name)):
        if (
            isinstance(node, ast.Attribute)
            and not isinstance(node.ctx, ast.Load)
            and _may_be(plan, node, own)
        ):
            found.append(node)
    for node in callers.mentions(plan, "setattr"):
        call = syntax.parent(node)
        if isinstance(call, ast.Call) and call.args and _may_hold(plan, call.args[0], own):
            found.append(call)
    for node in (node for word in PARSERS for node in callers.mentions(plan, word)):
        call = syntax.parent(node)
        if isinstance(call, ast.Call):
            filled = filter(None, [*call.args[1:2], syntax.keyword(call, "namespace")])
            found += [call for one in filled if _may_hold(plan, one, own)]
    return found


def instances_stay(plan: Plan, cls: ast.ClassDef) -> Iterator[str]:
    """Prove that no instance of a class gets to code that may assign to it."""
    made: list[ast.AST] = []
    for node in callers.references(plan, cls, cls.name, None):
        above = syntax.parent(node)
        if isinstance(above, ast.Call) and above.func is node:
            made.append(above)
        elif not _only_names_type(plan, node):
            yield f"{plan.line(node)} may make instances of `{cls.name}` that are changed later"
    for statement in callers.exports(plan, cls, cls.name):
        yield f"{plan.line(statement)} exports `{cls.name}`, whose users may assign to its fields"
    if (place := escape.change(plan, made)) is not None:
        yield f"{plan.brief(syntax.consumer(place))} may assign to a field of `{cls.name}`"


def _only_names_type(plan: Plan, node: ast.expr) -> bool:
    for inner in (node, *syntax.ancestors(node)):
        above = syntax.parent(inner)
        if inner in (getattr(above, "annotation", None), getattr(above, "returns", None)):
            return True
        if isinstance(above, ast.Call):
            return kinds.callee(plan, above) == "builtins.isinstance"
    return False


def _on_self(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id == "self"


def _may_be(plan: Plan, node: ast.Attribute, own: list[ast.ClassDef]) -> bool:
    around = next((n for n in syntax.ancestors(node) if isinstance(n, ast.ClassDef)), None)
    if _on_self(node) and around:
        return around in own
    return _may_hold(plan, node.value, own)


def _is_a_namesake(plan: Plan, store: ast.AST) -> bool:
    """Whether nothing but its field's name says that an assignment is to the object."""
    if not isinstance(store, ast.Attribute) or _on_self(store):
        return False
    return not kinds.values(plan, store.value)


def _may_hold(plan: Plan, node: ast.expr, own: list[ast.ClassDef]) -> bool:
    seen = kinds.values(plan, node)
    others = [v for v in seen if isinstance(v, Instance) and getattr(v.cls, "node", 0) not in own]
    return not seen or len(others) < len(seen)


def compares_in_part(cls: ast.ClassDef) -> bool:
    """Whether a dataclass may leave some field out of its equality."""
    return any(
        isinstance(n, ast.keyword) and n.arg in ("compare", "eq", "hash") for n in ast.walk(cls)
    )


def check_static(plan: Plan, value: Value, depth: int = 0) -> None:
    """Check an object that is to be static. What functions and classes read, the gate follows."""
    if isinstance(value, Instance):
        check_constant(plan, value, depth)
    elif isinstance(value, Partial):
        parts = [value.function, *value.args, *value.kwargs.values()]
        _check_parts(plan, [one for part in parts for one in kinds.options(part)], depth)
    elif isinstance(value, Wrap):
        check_static(plan, value.inner, depth)
    elif isinstance(value, Native) or kinds.dtype_of(value) == "callable":
        plan.doubt(STALE)


def _check_parts(plan: Plan, parts: list[Value], depth: int) -> None:
    plan.budget.spend(len(parts))
    if depth > 4 or any(map(_may_change, parts)):
        plan.doubt(STALE)
    for part in parts if not plan.doubts else ():
        if isinstance(part, Seq):
            _check_parts(plan, [one for m in part.members for one in kinds.options(m)], depth + 1)
        else:
            check_static(plan, part, depth + 1)


def check_constant(plan: Plan, value: Instance, depth: int = 0) -> None:
    """Decline an object that cannot be static, and doubt one that may yet be changed."""
    if isinstance(value.cls, External):
        if not value.cls.name.startswith(IMMUTABLE):
            plan.doubt(f"a static `{value.cls.name}` must be hashable and never change")
        return
    own, rule = classes(plan, value), statics.hashing(value)
    bases = [base.name for base in value.cls.mro if isinstance(base, External)]
    if any(base.startswith("enum.") for base in bases):
        # `enum.auto()` is unknown, and is a number.
        held = (one for field in value.fields.values() for one in kinds.options(field))
        _check_parts(plan, [one for one in held if not isinstance(one, Unknown)], depth)
        return
    if "flax.linen.Module" in bases and "__hash__" not in value.cls.attributes:
        rule = "fields"
    by_value = rule == "fields"
    declared = [value.fields[name] for name in fields_of(value.cls) if name in value.fields]
    if rule == "none" or (by_value and not all(map(statics.is_hashable, declared))):
        # Only the whole is hashed, and one that hashes its parts has been asked about them.
        if not depth:
            raise Decline
        plan.doubt(STALE)
    if rule == "own" or any(map(compares_in_part, own)):
        plan.doubt("objects that compare equal will share one compiled function")
    for store in stores(plan, value):
        builds = getattr(scopes.function_of(store), "name", "") in escape.CONSTRUCTORS
        if builds if isinstance(store, ast.Call) else escape.is_construction(plan, store):
            continue
        if not _is_a_namesake(plan, store):
            raise Decline
        plan.doubt(f"{plan.line(store)} may assign to one of its fields; {STALE}")
    if escape.may_change(value) and not by_value:
        for cls in own[:1]:
            plan.require(instances_stay(plan, cls))
    # The project assigns to no field, but it might change one in place, or by reflection.
    reflects = not by_value and (
        callers.mentions(plan, "__dict__") or callers.mentions(plan, "vars")
    )
    fields = [one for field in value.fields.values() for one in kinds.options(field)]
    shared = (
        v for base in value.cls.mro if isinstance(base, Class) for v in base.attributes.values()
    )
    fields += (one for one in shared if isinstance(one, (Seq, Dict, Array)))
    if reflects or (value.fallback and not by_value):
        plan.doubt(STALE)
    _check_parts(plan, [field for field in fields if field is not value], depth)


def _may_change(value: Value) -> bool:
    if isinstance(value, Array):
        return value.numpy
    is_frozen = isinstance(value, Seq) and value.type in ("tuple", "frozenset", "range")
    return isinstance(value, Unknown | Tracer | Dict | Seq) and not is_frozen
