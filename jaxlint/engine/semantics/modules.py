"""Names and imports. An imported module is evaluated lazily, one name at a time."""

from __future__ import annotations

import ast
import builtins
import os
from collections.abc import Container, Iterable

from jaxlint.engine.core import patches
from jaxlint.engine.core.frame import Frame
from jaxlint.engine.core.heap import loosen, put
from jaxlint.engine.core.lattice import constant
from jaxlint.engine.core.state import MAX_INDIRECT, MUTED_CALLS, Run
from jaxlint.project.import_effects import ANY_NAME, Statement
from jaxlint.values import (
    STR,
    UNKNOWN,
    Class,
    Dict,
    External,
    Function,
    Imported,
    Instance,
    Module,
    Scope,
    Seq,
    Value,
    Wrap,
)

BUILTINS = frozenset(vars(builtins))
# Array libraries export these, so after an unseen `import *` they may not be the built-ins.
_OFTEN_SHADOWED = frozenset({"abs", "all", "any", "bool", "max", "min", "pow", "round", "sum"})
# The steps that evaluating one name of an imported module may take.
LAZY_BUDGET = 3_000


def _load(run: Run, imported: Imported) -> Value:
    found = import_module(run, imported.importer, imported.module, imported.level)
    if imported.attribute is not None:
        found = module_attribute(run, found, imported.attribute)
    imported.loaded = found
    return found


def lookup(run: Run, scope: Scope, name: str) -> Value:
    current: Scope | None = scope
    while current is not None:
        value = current.vars.get(name)
        if value is not None:
            if isinstance(value, Imported):
                current.vars[name] = UNKNOWN
                value = current.vars[name] = _load(run, value)
            return value
        current = current.parent
    value = global_name(run, scope.module, name)
    if value is not None:
        return value
    if name in BUILTINS and not name.startswith("__"):
        value = scope.module.scope.vars[name] = run.library.lookup(run, "builtins." + name)
        return value
    return STR if name in ("__name__", "__file__") else UNKNOWN


def bind(frame: Frame, node: ast.AST, name: str, value: Value) -> None:
    scope = frame.scope
    if scope.redirects is not None and name in scope.redirects:
        outer = scope.redirects[name]
        lookup(frame.run, outer, name)
        put(frame, node, outer, outer.vars, name, value)
    else:
        scope.vars[name] = value
        if scope.parent is None and not frame.run.muted:
            frame.run.summaries.clear()


def bind_imports(frame: Frame, node: ast.Import | ast.ImportFrom) -> None:
    scope = frame.scope
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        for name in list(scope.vars):
            _override(frame.run, scope.module, node, name)
        return
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            name = alias.asname or alias.name
            value = Imported(scope.module.path, node.module or "", node.level, alias.name)
        else:
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            name, value = alias.asname or module, Imported(scope.module.path, module, 0, None)
        if scope.redirects is not None and name in scope.redirects:
            bind(frame, node, name, _load(frame.run, value))
        else:
            scope.vars[name] = value


def resolve_imports(run: Run, variables: dict[str, Value], before: dict[str, Value]) -> None:
    """Load the imports that a branch made, so that they can be joined with another's."""
    if Imported in map(type, variables.values()):
        for name, value in list(variables.items()):
            if isinstance(value, Imported) and before.get(name) is not value:
                variables[name] = _load(run, value)


def import_module(run: Run, importer: str, name: str, level: int) -> Value:
    if level or not run.library.owns(name):
        path = run.project.find(os.path.dirname(importer), name, level)
        if path is not None:
            return module_at(run, path)
    return UNKNOWN if level else run.library.lookup(run, name)


def module_at(run: Run, path: str) -> Module:
    if path not in run.modules:
        run.modules[path] = Module(path)
    return run.modules[path]


def module_attribute(run: Run, module: Value, name: str) -> Value:
    if not isinstance(module, (External, Module)):
        return UNKNOWN
    try:
        modelled = run.members[module, name]
    except KeyError:
        modelled = run.members[module, name] = _modelled(run, module, name)
    if modelled is not None or isinstance(module, External):
        return modelled or UNKNOWN
    value = global_name(run, module, name)
    if value is not None and value is not UNKNOWN:
        return value
    is_file = module.path.endswith(".py")
    if is_file and os.path.basename(module.path) != "__init__.py":
        return UNKNOWN
    path = run.project.find(os.path.dirname(module.path) if is_file else module.path, name, 1)
    return UNKNOWN if path is None else module_at(run, path)


def _modelled(run: Run, module: External | Module, name: str) -> Value | None:
    library = run.library
    if isinstance(module, Module):
        return library.exported(module.path, name)
    return library.exported(module.name, name) or library.lookup(run, f"{module.name}.{name}")


def global_name(run: Run, module: Module, name: str) -> Value | None:
    scope = module.scope
    if name not in module.done:
        module.done.add(name)
        _evaluate(run, module, name)
        if run.patches:
            apply_patches(run, module)
    value = scope.vars.get(name)
    return lookup(run, scope, name) if isinstance(value, Imported) else value


def apply_effects(run: Run, restored: Container[str]) -> None:
    """Prepare for what other modules do. A patch of a `restored` name keeps its meaning."""
    for module, name in run.effects.patches:
        if os.path.isabs(module):
            run.patches.setdefault(module, []).append(name)
        elif module and f"{module}.{name}" not in restored:
            run.members[run.library.lookup(run, module), name] = UNKNOWN
    run_statements(run, run.effects.settings)


def apply_patches(run: Run, module: Module) -> None:
    """Forget the patched names of a module that have been evaluated."""
    pending = run.patches.get(module.path, [])
    for patch in list(pending):
        name, _, member = patch.partition(".")
        if name == ANY_NAME:
            patches.forget(module.scope.vars, name)
        elif patch in pending and name in module.scope.vars:
            pending.remove(patch)
            run.summaries.clear()
            if member:
                patches.forget_member(lookup(run, module.scope, name), member)
            else:
                patches.forget(module.scope.vars, name)


def run_statements(run: Run, statements: Iterable[Statement]) -> None:
    """Run top-level statements of other modules, each on a budget of its own."""
    for path, row in statements:
        frame = Frame(run, module_at(run, path).scope)
        spare, run.spare_calls = run.spare_calls, MUTED_CALLS
        with run.muted_evaluation(0, LAZY_BUDGET):
            frame.execute(s for s in run.project.source(path).tree.body if s.lineno == row)
        run.spare_calls = spare


def _evaluate(run: Run, module: Module, name: str) -> None:
    outline = run.project.outline(module.path)
    if outline is None:
        return
    if name in outline.statements:
        _run_lazily(run, module, outline.statements[name])
        for star in outline.stars:
            if star.lineno > outline.statements[name][-1].lineno:
                _override(run, module, star, name)
        value = module.scope.vars.get(name)
        if isinstance(value, (Dict, Seq)) and _is_empty_registry(value):
            # Decorators fill such a table, here and in modules that are out of sight.
            if run.spare_calls > 0:
                fillers = outline.mutators.get(name, []) + _fillers(run, module, name)
                _run_lazily(run, module, fillers)
            if isinstance(value, Dict):
                value.rest = UNKNOWN
            else:
                loosen(value)
        elif name in outline.mutators and isinstance(value, (Dict, Seq, Class, Wrap, Instance)):
            calls_too = not isinstance(value, Instance)
            mutators = outline.mutators[name]
            _run_lazily(run, module, [s for s in mutators if calls_too or hasattr(s, "name")])
    elif not name.startswith("_"):
        for star in reversed(outline.stars):
            source = import_module(run, module.path, star.module or "", star.level)
            value = _starred(run, source, name)
            if value is not None:
                module.scope.vars.setdefault(name, value)
                return


def _fillers(run: Run, module: Module, table: str) -> list[ast.stmt]:
    """The definitions under a decorator of this module whose text mentions a table."""
    source, outline = run.project.source(module.path), run.project.outline(module.path)
    definitions = outline.definitions if outline else []
    decorated = [d for d in definitions if d.decorator_list and not d.col_offset]
    used = {getattr(getattr(e, "func", e), "id", "") for d in decorated for e in d.decorator_list}
    filling = {d.name for d in definitions if d.name in used and table in source.segment(d)}
    return [
        d
        for d in decorated
        if any(getattr(getattr(e, "func", e), "id", "") in filling for e in d.decorator_list)
    ]


def _override(run: Run, module: Module, star: ast.ImportFrom, name: str) -> None:
    """Let an `import *` replace a name that was bound before it."""
    source = import_module(run, module.path, star.module or "", star.level)
    if not name.startswith("_") and (value := _starred(run, source, name)) is not None:
        module.scope.vars[name] = value


def _starred(run: Run, source: Value, name: str) -> Value | None:
    if isinstance(source, Module):
        listed = constant(global_name(run, source, "__all__"))
        if isinstance(listed, tuple):
            return module_attribute(run, source, name) if name in listed else None
        return global_name(run, source, name)
    if isinstance(source, External) and run.library.owns(source.name):
        return run.library.member(source, name)
    return UNKNOWN if name in _OFTEN_SHADOWED else None


def _is_empty_registry(value: Dict | Seq) -> bool:
    if isinstance(value, Dict):
        return not value.entries
    return value.type != "tuple" and not value.items


def _run_lazily(run: Run, module: Module, statements: list[ast.stmt]) -> None:
    """Run top-level statements as at import time: outside any trace, and before everything."""
    pending = [statement for statement in statements if statement not in module.done]
    if not pending:
        return
    # An import or a plain `def` needs no context, and most statements are one.
    first = pending[0]
    if len(pending) == 1 and isinstance(first, (ast.Import, ast.ImportFrom)):
        module.done.add(first)
        bind_imports(Frame(run, module.scope), first)
        return
    if len(pending) == 1 and isinstance(first, ast.FunctionDef) and not first.decorator_list:
        module.done.add(first)
        function = Function(first, module.scope, None, 0)
        module.scope.vars[first.name] = run.library.replacement(function) or function
        return
    with run.muted_evaluation(0, LAZY_BUDGET):
        if run.spare_calls <= 0 and isinstance(first, ast.Assign):
            run.call_budget = -MAX_INDIRECT
        frame = Frame(run, module.scope)
        for statement in pending:
            if statement not in module.done:
                module.done.add(statement)
                frame.execute((statement,))
