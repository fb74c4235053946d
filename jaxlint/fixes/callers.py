"""Who else uses a function. The text is searched too, as the analysis may not reach every use."""

from __future__ import annotations

import ast
from typing import NamedTuple

from jaxlint.fixes import kinds, scopes, syntax
from jaxlint.fixes.planning import Plan
from jaxlint.project.reading import SourceError
from jaxlint.values import Function, Native, Partial, Unknown, Value, Wrap

# Decorators that leave a function to be called as it is written.
TRANSPARENT = ("staticmethod", "classmethod", "compact", "nowrap")
LIBRARIES = ("builtins.", "jax.", "math.", "numpy.", "scipy.")


class Uses(NamedTuple):
    calls: list[ast.Call]
    # Where it is handed on as a value, to a decorator or to anything else.
    others: list[ast.AST]


def mentions(plan: Plan, word: str) -> list[ast.AST]:
    """The nodes of the whole project that hold a name."""
    found: list[ast.AST] = []
    for path in plan.evidence.project.mentioning(word):
        try:
            found += syntax.mentions(syntax.index(plan.evidence.project.source(path)), word)
        except SourceError:
            continue
    return found


def references(plan: Plan, binding: ast.AST, name: str, function: ast.AST | None) -> list[ast.expr]:
    """The expressions that may read a variable or an attribute which holds a function."""
    scope = None if isinstance(binding, ast.Attribute) else scopes.owner(name, binding)
    found: list[ast.expr] = list(scopes.reads(name, binding)) if scope else []
    if scope is not None and not isinstance(scope, ast.Module | ast.ClassDef):
        return found
    for node in mentions(plan, name):
        if isinstance(node, ast.alias) and node.name == name and isinstance(scope, ast.Module):
            if not scopes.imported(node).startswith(LIBRARIES) or _is_within_library(binding):
                found += scopes.reads(scopes.bound_name(node), node)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            through = scopes.dotted(node.value)
            if not f"{through}.".startswith(LIBRARIES) and (
                through or not isinstance(scope, ast.Module)
            ):
                found.append(node)
    return [node for node in dict.fromkeys(found) if _may_be(plan, node, function)]


def _is_within_library(node: ast.AST) -> bool:
    parts = syntax.source_of(node).path.replace("\\", "/").split("/")
    return any(f"{part}." in LIBRARIES for part in parts)


def _may_be(plan: Plan, node: ast.AST, function: ast.AST | None) -> bool:
    seen = kinds.values(plan, node)
    return not seen or function is None or any(_holds(value, function) for value in seen)


def _holds(value: Value, function: ast.AST) -> bool:
    if isinstance(value, Partial):
        return _holds(value.function, function)
    if isinstance(value, Wrap):
        return _holds(value.inner, function)
    if isinstance(value, Function):
        # A decorator's wrapper stands where the function did.
        return value.node is function or bool(getattr(function, "decorator_list", ()))
    return isinstance(value, Unknown | Native)


def uses(plan: Plan, function: syntax.Callable) -> Uses:
    """Every use of a function of the project."""
    found = Uses([], [])
    if isinstance(function, ast.Lambda):
        holder = syntax.parent(function)
        target = holder.targets[0] if isinstance(holder, ast.Assign) else None
        nodes = (
            references(plan, target, target.id, function)
            if isinstance(target, ast.Name)
            else [function]
        )
    else:
        found.others.extend(decorators(function))
        special = function.name.startswith("__") and function.name.endswith("__")
        nodes = [] if special else references(plan, function, function.name, function)
        if special:
            found.others.append(function)
    for node in nodes:
        call = syntax.parent(node)
        if isinstance(call, ast.Call) and call.func is node:
            found.calls.append(call)
        else:
            found.others.append(node)
    return found


def decorators(function: syntax.Callable) -> list[ast.expr]:
    """A function's decorators, less those that change nothing about its calls."""
    listed = getattr(function, "decorator_list", ())
    return [node for node in listed if ast.unparse(node).rpartition(".")[2] not in TRANSPARENT]


def entered(plan: Plan, call: ast.Call) -> syntax.Callable | None:
    """The one function of the project that a call enters."""
    functions = {function.node: function for function in plan.facts.callees.get(call, ())}
    if len(functions) != 1:
        return None
    [function] = functions.values()
    plan.node(function.site)
    return function.node


def pairing(
    plan: Plan, call: ast.Call, function: syntax.Callable
) -> dict[ast.arg, ast.expr] | None:
    """Which argument of a call each parameter gets; None if that cannot be told."""
    bound = set()
    for value in kinds.values(plan, call.func):
        count = 0
        while isinstance(value, Partial | Wrap):
            count += len(value.args) if isinstance(value, Partial) else 0
            value = value.function if isinstance(value, Partial) else value.inner
        direct = isinstance(value, Function) and value.node is function
        bound.add(count if direct else 1 if getattr(function, "name", "") == "__call__" else -1)
    if len(bound) != 1 or -1 in bound or syntax.is_spread(call):
        return None
    positional = [*function.args.posonlyargs, *function.args.args][bound.pop() :]
    pairs = dict(zip(positional, call.args, strict=False))
    for given in call.keywords:
        parameter = syntax.parameter(function, given.arg or "")
        if parameter:
            pairs[parameter] = given.value
    return pairs
