"""Replace a name that JAX has removed."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from jaxlint.events import Event, Removal, RemovedName
from jaxlint.fixes.plan import releases, steps
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.source import scopes, syntax
from jaxlint.models import tables
from jaxlint.project.nodes import Def, last_name
from jaxlint.values import Tracer

UPDATES = {"update": "set", "add": "add", "mul": "multiply", "min": "min", "max": "max"}
INDEX = "jax.ops.index"
WIDER_TYPES = ("jax.Array", "jax.sharding.Sharding")
# What takes the place of a constant, or of a call with these arguments. `{jnp}` is `jax.numpy`.
CONSTANTS = {"jax.numpy.NINF": "-{jnp}.inf", "jax.numpy.NZERO": "-0.0", "jax.numpy.PZERO": "0.0"}
CALLS = {
    "jax.numpy.msort": (1, "{jnp}.sort({0}, axis=0)"),
    "jax.numpy.in1d": (2, "{jnp}.isin({0}, {1}).ravel()"),
    "jax.lax.tie_in": (2, "{1}"),
}


def repair(event: Event, plan: Plan) -> None:
    if not isinstance(event, RemovedName):
        raise Decline
    site, removal = plan.site, event.removal
    plan.same = Same.ALWAYS
    if isinstance(site, ast.keyword):
        _keyword(plan, site, _replacement(plan, removal))
    elif isinstance(site, ast.alias):
        _import(plan, syntax.statement(site))
    elif isinstance(site, ast.Attribute):
        _use(plan, site, removal)
    else:
        # A bare name is repaired with the import that binds it.
        raise Decline
    short = removal.name.rpartition("(")[2].removesuffix("=)")
    new = removal.replacement and _replacement(plan, removal)
    plan.message = f"replace `{short}`" + f" with `{new}`" * bool(new)


def _replacement(plan: Plan, removal: Removal) -> str:
    """The new name, if the project's JAX has it. It is doubted if an admitted release lacks it."""
    version = plan.evidence.jax_version
    lacks = version is not None and (*version, 0, 0)[:3] < removal.since
    may_lack = releases.objection(plan.evidence, removal.replacement, removal.since)
    if (lacks or may_lack) and removal.replacement.startswith("jax.tree."):
        return removal.replacement.replace("jax.tree.", "jax.tree_util.tree_")
    if not removal.replacement or lacks:
        raise Decline
    if may_lack:
        plan.doubt(may_lack)
    return removal.replacement


def _keyword(plan: Plan, node: ast.keyword, name: str) -> None:
    call = syntax.parent(node)
    if not isinstance(call, ast.Call) or syntax.keyword(call, name):
        raise Decline
    span = syntax.source_of(node).span(node)
    word = span._replace(end_row=span.row, end_column=span.column + len(node.arg or ""))
    plan.step_at(steps.REPLACE, word, name)


def _use(plan: Plan, node: ast.expr, removal: Removal) -> None:
    """Rewrite one expression that names a removal."""
    name, call = removal.name, syntax.parent(node)
    if scopes.dotted(node) != name or not isinstance(getattr(node, "ctx", None), ast.Load):
        raise Decline
    if name.endswith("KeyArray") and _test_for_key(plan, call):
        return
    _doubt_wider_type(plan, removal, [node])
    if removal.replacement:
        plan.replace(node, plan.name(_replacement(plan, removal), node))
    elif name == INDEX:
        if not _is_inlined(call):
            plan.replace(node, plan.jnp("index_exp", node))
    elif name in CONSTANTS:
        plan.replace(node, _filled(plan, CONSTANTS[name], node, []))
    elif not isinstance(call, ast.Call) or call.func is not node or syntax.is_spread(call):
        raise Decline
    elif name.removeprefix(f"{INDEX}_") in UPDATES and len(call.args) == 3:
        _update(plan, call, UPDATES[name.removeprefix(f"{INDEX}_")])
    elif name in CALLS and len(call.args) == CALLS[name][0] and not call.keywords:
        plan.replace(call, _filled(plan, CALLS[name][1], node, call.args))
    else:
        raise Decline


def _test_for_key(plan: Plan, call: ast.AST) -> bool:
    """Rewrite `isinstance(name, KeyArray)`. A key is now an array with a dtype of its own."""
    if not isinstance(call, ast.Call) or getattr(call.func, "id", "") != "isinstance":
        return False
    if len(call.args) != 2 or not isinstance(subject := call.args[0], ast.Name):
        return False
    array, is_subtype, key = (
        plan.name(f"jax.{name}", call) for name in ("Array", "dtypes.issubdtype", "dtypes.prng_key")
    )
    is_array = f"isinstance({subject.id}, {array})"
    plan.replace(call, f"{is_array} and {is_subtype}({subject.id}.dtype, {key})")
    return True


def _doubt_wider_type(plan: Plan, removal: Removal, uses: Iterable[ast.AST]) -> None:
    """These types matched only some of what their replacement does, which a program can tell."""
    if removal.replacement in WIDER_TYPES and not all(map(_is_annotation, uses)):
        plan.doubt(f"`{removal.replacement}` matches more values than `{removal.name}` did")


def _is_annotation(node: ast.AST) -> bool:
    parent = syntax.parent(node)
    if node in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
        # A dispatcher such as `singledispatch` reads the annotations of what it decorates.
        function = parent if isinstance(parent, Def) else scopes.function_of(node)
        decorators = getattr(function, "decorator_list", ())
        return not any(last_name(d) in ("register", "dispatch") for d in decorators)
    return isinstance(parent, ast.Subscript | ast.Tuple | ast.List | ast.BinOp) and _is_annotation(
        parent
    )


def _filled(plan: Plan, template: str, at: ast.AST, arguments: list[ast.expr]) -> str:
    jnp = plan.name("jax.numpy", at) if "{jnp}" in template else ""
    return template.format(*map(plan.text, arguments), jnp=jnp)


def _is_inlined(index: ast.AST) -> bool:
    """Whether `index[...]` is the argument of an update, whose rewrite writes it in place."""
    call = syntax.parent(index)
    if not isinstance(index, ast.Subscript) or not isinstance(call, ast.Call):
        return False
    return call.args[1:2] == [index] and (scopes.dotted(call.func) or "").startswith(f"{INDEX}_")


def _update(plan: Plan, call: ast.Call, method: str) -> None:
    array, index, value = call.args
    if isinstance(index, ast.Subscript) and scopes.dotted(index.value) == INDEX:
        index = index.slice
    # The old functions took NumPy arrays too, which have no `.at`.
    seen = plan.facts.values.get(array, ())
    is_jax = bool(seen) and all(
        isinstance(v, Tracer) or getattr(v, "numpy", 1) is False for v in seen
    )
    base = plan.atom(array) if is_jax else f"{plan.jnp('asarray', call)}({plan.text(array)})"
    given = ", ".join([plan.text(value), *map(syntax.written, call.keywords)])
    plan.replace(call, f"{base}.at[{plan.text(index)}].{method}({given})")


def _import(plan: Plan, statement: ast.stmt) -> None:
    """Rewrite an import for all its removed names at once."""
    indent = syntax.indentation(statement)
    if not isinstance(statement, ast.Import | ast.ImportFrom) or indent is None:
        raise Decline
    kept, added = [], []
    for alias in statement.names:
        full = scopes.imported(alias) if isinstance(statement, ast.ImportFrom) else alias.name
        removal = _removal(full)
        if removal is None and f"import {getattr(statement, 'module', full)}" in tables.removals():
            if isinstance(statement, ast.ImportFrom):
                raise Decline
            # The module has become an attribute of its package.
            package, _, word = full.rpartition(".")
            as_attribute = f"from {package} import {word} as {alias.asname}"
            added.append(as_attribute if alias.asname else f"import {package}")
        elif removal is None:
            kept.append(alias)
        elif removal.replacement:
            _doubt_wider_type(plan, removal, scopes.reads(scopes.bound_name(alias), alias))
            new = _replacement(plan, removal) + full.removeprefix(removal.name)
            added.append(_moved(statement, alias, new))
        else:
            uses = scopes.reads(scopes.bound_name(alias), alias)
            if not uses or removal.name != full:
                raise Decline
            for use in uses:
                _use(plan, use, removal)
    if kept:
        added.insert(0, _without(statement, kept))
    if added:
        plan.replace(statement, f"\n{indent}".join(added))
    else:
        _delete(plan, statement)


def _removal(name: str) -> Removal | None:
    known = tables.removals()
    while name and name not in known:
        name = name.rpartition(".")[0]
    return known.get(name)


def _moved(statement: ast.stmt, alias: ast.alias, new: str) -> str:
    if isinstance(statement, ast.Import):
        return f"import {new}" + f" as {alias.asname}" * bool(alias.asname)
    bound = scopes.bound_name(alias)
    module, _, word = new.rpartition(".")
    # `jax.tree_util` still has these under the names by which the file knows them.
    if module == "jax.tree":
        module, word = "jax.tree_util", f"tree_{word}"
    return f"from {module} import {word}" + f" as {bound}" * (bound != word)


def _without(statement: ast.Import | ast.ImportFrom, kept: list[ast.alias]) -> str:
    """An import's text with only some of its names, each followed by what followed it before."""
    text, origin, names = syntax.written(statement), syntax.offset(statement), statement.names
    starts = [syntax.offset(alias) - origin for alias in names]
    ends = [start + len(syntax.written(alias)) for start, alias in zip(starts, names, strict=True)]
    stops = [*starts[1:], ends[-1]]
    places = [names.index(alias) for alias in kept]
    middle = "".join(text[starts[place] : stops[place]] for place in places[:-1])
    return text[: starts[0]] + middle + syntax.written(kept[-1]) + text[ends[-1] :]


def _delete(plan: Plan, statement: ast.stmt) -> None:
    source = syntax.source_of(statement)
    span = source.span(statement)
    rest = source.line(span.end_row, span.cell)[span.end_column - 1 :]
    if "#" in syntax.written(statement):
        raise Decline
    if rest.strip() or len(syntax.block(statement)) == 1:
        plan.replace(statement, "pass")
    else:
        plan.step_at(
            steps.REPLACE, span._replace(column=1, end_row=span.end_row + 1, end_column=1), ""
        )
