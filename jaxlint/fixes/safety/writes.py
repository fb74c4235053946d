"""Where in the project a variable or an attribute may be set, and where its value came from."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from jaxlint.fixes.facts import callers, kinds
from jaxlint.fixes.facts.aliasing import may_share
from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.plan.walks import closure
from jaxlint.fixes.safety import escape
from jaxlint.fixes.source import scopes, syntax
from jaxlint.values import (
    Class,
    Instance,
    Unknown,
    Value,
    Wrap,
)

_UNPACKING = (ast.Tuple, ast.List, ast.Starred)


def module_variables(plan: Plan, name: str) -> list[ast.AST]:
    """Every binding of a module's variable of that name, in the whole project."""
    bindings = (node for node in callers.mentions(plan, name) if scopes.is_binding(node))
    return [node for node in bindings if isinstance(scopes.owner(name, node), ast.Module)]


def rebindings(plan: Plan, bindings: list[ast.AST], reader: ast.AST | None) -> Iterator[ast.AST]:
    """The bindings that may run after the function at `reader` has been called."""
    imports = {scopes.imported(b) if isinstance(b, ast.alias) else b for b in bindings}
    for binding in bindings:
        name = getattr(binding, "id", None)
        if name and scopes.scope_of(binding) is not scopes.owner(name, binding):
            yield binding
        own = [above for above in syntax.ancestors(binding) if isinstance(above, syntax.Loop)]
        loops = [loop for loop in own if scopes.scope_of(loop) is scopes.scope_of(binding)]
        last = syntax.end(loops[-1] if loops else binding)
        if reader is not None and last <= syntax.start(reader):
            continue
        # As in `f = jax.jit(f)`.
        value = scopes.assigned(binding) or binding
        wrapped = any(isinstance(one, Wrap) for one in kinds.values(plan, binding)) and any(
            getattr(argument, "id", "") == name for argument in getattr(value, "args", ())
        )
        is_first = binding is bindings[0]
        if loops or not (is_first or wrapped or len(imports) == 1):
            yield binding


def attribute_stores(plan: Plan, name: str, receivers: list[Value]) -> Iterator[ast.AST]:
    """The places that may set an attribute of that name, on one of these, once it is built."""
    for node in callers.mentions(plan, name):
        is_store = isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
        if is_store and not escape.is_construction(plan, node):
            assert isinstance(node, ast.Attribute)
            if _may_be_one_of(plan, node.value, receivers):
                yield node
    for call in callers.reflections(plan, name, ("setattr", "delattr", "vars", "globals")):
        if call.args and _may_be_one_of(plan, call.args[0], receivers):
            if getattr(scopes.function_of(call), "name", "") not in escape.CONSTRUCTORS:
                yield call
        elif not call.args and syntax.source_of(call).path in (identities(receivers) or ()):
            yield call
    for node in (*callers.mentions(plan, "patch"), *callers.mentions(plan, "monkeypatch")):
        texts = (getattr(one, "value", None) for one in ast.walk(_patching(node)))
        if any(isinstance(text, str) and text.rpartition(".")[2] == name for text in texts):
            yield node
    for node in callers.mentions(plan, "__dict__"):
        if isinstance(node, ast.Attribute) and _may_be_one_of(plan, node.value, receivers):
            yield node


def library_patches(plan: Plan, node: ast.Attribute) -> Iterator[ast.AST]:
    """The places that replace the very function or constant of a library that a node names."""
    for other in callers.mentions(plan, node.attr):
        is_store = isinstance(other, ast.Attribute) and not isinstance(other.ctx, ast.Load)
        if is_store and scopes.dotted(getattr(other, "value", other)) == scopes.dotted(node.value):
            yield other
    for word in ("patch", "monkeypatch", "setattr"):
        for other in callers.mentions(plan, word):
            given = list(ast.walk(_patching(other)))
            texts = {one.value for one in given if isinstance(one, ast.Constant)}
            names_module = scopes.dotted(node.value) in map(scopes.dotted, given)
            if scopes.dotted(node) in texts or (names_module and node.attr in texts):
                yield other


def _patching(node: ast.AST) -> ast.AST:
    """The whole of a call such as `patch.object(module, "name", new)`."""
    while isinstance(syntax.parent(node), ast.Attribute):
        node = syntax.parent(node)
    return syntax.parent(node) if isinstance(syntax.parent(node), ast.Call) else node


def _may_be_one_of(plan: Plan, node: ast.expr, receivers: list[Value]) -> bool:
    """False only if both sides are known, and are different modules or unrelated classes."""
    theirs = identities(kinds.values(plan, node))
    around = next((n for n in syntax.ancestors(node) if isinstance(n, ast.ClassDef)), None)
    if theirs is None and around is not None and getattr(node, "id", "") in ("self", "cls"):
        theirs = {around}
    ours = identities(receivers)
    return ours is None or theirs is None or bool(ours & theirs)


def identities(values: list[Value]) -> set[object] | None:
    found: set[object] = set()
    for value in values:
        cls = value.cls if isinstance(value, Instance) else value
        if isinstance(cls, Class):
            found.update(base.node for base in cls.mro if isinstance(base, Class))
        elif isinstance(cls, Unknown):
            return None
        else:
            found.add(getattr(cls, "path", None) or getattr(cls, "name", None) or type(cls))
    return found or None


def sources(plan: Plan, binding: ast.AST) -> list[ast.expr]:
    """The expressions whose value a variable or a parameter gets."""
    function = scopes.function_of(binding)
    if not isinstance(binding, ast.arg) or function is None:
        holder = next(n for n in syntax.ancestors(binding) if not isinstance(n, _UNPACKING))
        value = scopes.assigned(binding) or getattr(holder, "iter", getattr(holder, "value", None))
        return [value] if isinstance(value, ast.expr) and scopes.is_binding(binding) else []
    if getattr(function, "name", "") in escape.CONSTRUCTORS:
        return given_to(plan, syntax.parent(function))
    found = []
    for call in callers.uses(plan, function).calls:
        pairs = callers.pairing(plan, call, function)
        found += (
            syntax.arguments(call) if pairs is None else [pairs[p] for p in pairs if p is binding]
        )
    return found


def given_to(plan: Plan, cls: ast.AST) -> list[ast.expr]:
    """The arguments with which a class is called."""
    named = callers.references(plan, cls, cls.name, None) if isinstance(cls, ast.ClassDef) else []
    calls = (call for node in named if getattr(call := syntax.parent(node), "func", None) is node)
    return [one for call in calls if isinstance(call, ast.Call) for one in syntax.arguments(call)]


def shared_with(plan: Plan, values: list[ast.expr]) -> list[ast.AST]:
    """The bindings of the variables that these expressions may hold a part or a view of."""

    def onward(node: ast.AST) -> Sequence[ast.AST]:
        if _is_variable(node):
            return sources(plan, node)
        seen = kinds.values(plan, node)
        if not isinstance(node, ast.expr) or (seen and not any(map(escape.may_change, seen))):
            return []
        if not isinstance(node, ast.Name):
            return _parts(plan, node)
        bindings = scopes.bindings(node.id, node)
        imports = (binding for binding in bindings if isinstance(binding, ast.alias))
        imported = (one for alias in imports for one in module_variables(plan, alias.name))
        plan.budget.spend(len(bindings))
        return [binding for binding in (*bindings, *imported) if _is_variable(binding)]

    starts: list[ast.AST] = [*values]
    return [node for node in closure(starts, onward) if _is_variable(node)]


def _is_variable(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.arg) and scopes.is_binding(node)


def _parts(plan: Plan, node: ast.expr) -> list[ast.expr]:
    """The expressions whose objects, or parts of them, may be in an expression's value."""
    if isinstance(node, ast.Subscript | ast.Attribute):
        return [node.value]
    if not isinstance(node, ast.Call):
        is_number = kinds.numeric(plan, node) and not isinstance(node, ast.IfExp | ast.BoolOp)
        inner = [*ast.iter_child_nodes(node), *(g.iter for g in getattr(node, "generators", ()))]
        return [] if is_number else [part for part in inner if isinstance(part, ast.expr)]
    name = kinds.callee(plan, node)
    if name.startswith(escape.READERS) and not may_share(plan, node):
        return []
    results = []
    for function in plan.facts.callees.get(node, ()):
        body = ast.walk(plan.node(function.site))
        results += [n.value for n in body if isinstance(n, ast.Return) and n.value]
    return results or [node.func, *syntax.arguments(node)]
