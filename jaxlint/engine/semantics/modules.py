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
from jaxlint.engine.core.state import Run
from jaxlint.project import consulted
from jaxlint.project.index.foreign import Statement
from jaxlint.project.index.imports import Symbol
from jaxlint.project.index.summary import ANY_NAME, dotted
from jaxlint.project.nodes import assigned_names, last_name, names_in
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
            if type(value) is Imported:
                current.vars[name] = UNKNOWN
                value = current.vars[name] = _load(run, value)
            if value in run.changing:
                run.read_changing(value)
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
        # No call can have depended on a global that is new, unless it has looked for it.
        is_known = scope.parent is None and (name in scope.vars or name in frame.run.missed)
        scope.vars[name] = value
        if is_known and not frame.run.muted:
            frame.run.forget()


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
            if type(value) is Imported and before.get(name) is not value:
                variables[name] = _load(run, value)


def import_module(run: Run, importer: str, name: str, level: int) -> Value:
    if level or not run.library.owns(name):
        path = run.project.find(os.path.dirname(importer), name, level)
        if path is not None:
            return module_at(run, path)
    return UNKNOWN if level else run.library.lookup(run, name)


def module_at(run: Run, path: str) -> Module:
    if path not in run.modules:
        run.modules[path] = Module(path, run.opened)
    return run.modules[path]


def module_attribute(run: Run, module: Value, name: str) -> Value:
    if not isinstance(module, (External, Module)):
        return UNKNOWN
    try:
        modelled = run.members[module, name]
    except KeyError:
        modelled = run.members[module, name] = _modelled(run, module, name)
    if modelled is not None or type(module) is External:
        return modelled or UNKNOWN
    value = global_name(run, module, name)
    if value is not None and value in run.changing:
        run.read_changing(value)
    if value is not None and value is not UNKNOWN:
        return value
    is_file = module.path.endswith(".py")
    if is_file and os.path.basename(module.path) != "__init__.py":
        return UNKNOWN
    path = run.project.find(os.path.dirname(module.path) if is_file else module.path, name, 1)
    if path is not None:
        return module_at(run, path)
    source = run.index.graph.exporter(module.path, name) if is_file and value is None else None
    return module_attribute(run, module_at(run, source), name) if source else UNKNOWN


def _modelled(run: Run, module: External | Module, name: str) -> Value | None:
    library = run.library
    if type(module) is Module:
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
    if value is None:
        run.missed.add(name)
    return lookup(run, scope, name) if type(value) is Imported else value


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
            run.forget()
            if member:
                patches.forget_member(lookup(run, module.scope, name), member)
            else:
                patches.forget(module.scope.vars, name)


def run_statements(run: Run, statements: Iterable[Statement]) -> None:
    """Run top-level statements of other modules, each on a budget of its own."""
    for path, row in statements:
        frame = Frame(run, module_at(run, path).scope)
        run.project.consult_in(path, consulted.all_of(path))
        with run.muted_evaluation(0, LAZY_BUDGET):
            frame.execute(s for s in run.project.source(path).tree.body if s.lineno == row)


def _evaluate(run: Run, module: Module, name: str) -> None:
    outline = run.project.outline(module.path)
    if outline is None:
        return
    if name in outline.statements:
        if not _run_lazily(run, module, outline.statements[name]):
            # What it has so far is not what the module leaves it with.
            module.scope.vars[name] = UNKNOWN
        for star in outline.stars:
            if star.lineno > outline.statements[name][-1].lineno:
                _override(run, module, star, name)
        value = module.scope.vars.get(name)
        if isinstance(value, (Dict, Seq, Class, Wrap, Instance)):
            _complete(run, module, name, value)
    elif not name.startswith("_"):
        for star in reversed(outline.stars):
            source = import_module(run, module.path, star.module or "", star.level)
            value = _starred(run, source, name)
            if value is not None:
                module.scope.vars.setdefault(name, value)
                return


def _complete(run: Run, module: Module, name: str, value: Value) -> None:
    """Run the statements that add to a top-level object, in its own module and in others."""
    is_open = isinstance(value, (Dict, Seq)) and (
        _is_empty_registry(value) or run.index.registrations.is_too_large(Symbol(module.path, name))
    )
    outline = run.project.outline(module.path)
    own = outline.mutators.get(name, []) if outline else []
    if type(value) is Instance and type(value.cls) is External:
        own = [statement for statement in own if not _is_for_another(run, module, statement)]
    # Calling a method of an object may be the whole program's work.
    calls_too = type(value) is not Instance or type(value.cls) is External
    _run_lazily(run, module, [s for s in own if calls_too or hasattr(s, "name")])
    fill_from_elsewhere(run, module, name, calls_too)
    for statement in () if calls_too else own:
        _skip_method_call(run, module, name, statement)
    if is_open and type(value) is Dict:
        # Code that is out of sight may add more.
        value.rest = UNKNOWN
    elif is_open and isinstance(value, Seq):
        loosen(value)


def fill_from_elsewhere(run: Run, module: Module, name: str, calls_too: bool = True) -> None:
    """Run what the rest of the program, or of the object's package, registers in an object."""
    index, table = run.index, Symbol(module.path, name)
    run.project.consult([name])

    def runs(path: str) -> bool:
        return path != run.path and index.registrations.counts(table, path, run.path)

    for path, row in index.registrations.into(table):
        source = run.project.try_source(path) if runs(path) else None
        for statement in source.tree.body if source else ():
            if statement.lineno == row and (calls_too or _registers(run, module, name, statement)):
                _run_lazily(run, module_at(run, path), [statement])
            elif statement.lineno == row:
                _skip_method_call(run, module, name, statement)
    for path, cls in index.registrations.by_subclassing(table):
        if runs(path):
            global_name(run, module_at(run, path), cls)


def _is_for_another(run: Run, module: Module, statement: ast.stmt) -> bool:
    """Whether a statement only enters an object in the tables of another of the project's files."""
    target = statement.targets[0] if isinstance(statement, ast.Assign) else statement
    found = run.index.graph.consult(module.path, dotted(getattr(target, "value", target)))
    return found is not None and found[0].path not in ("", module.path)


def _skip_method_call(run: Run, module: Module, name: str, statement: ast.stmt) -> None:
    """Forget what a top-level call of an object's method would set, without running it."""
    receiver = module.scope.vars.get(name)
    run.project.consult(assigned_names(statement))
    if type(receiver) is Instance and type(receiver.cls) is Class:
        for base in receiver.cls.mro:
            if method := getattr(base, "attributes", {}).get(_callee(statement)):
                patches.forget_stores(Frame(run, module.scope), method, receiver)


def _callee(statement: ast.stmt) -> str:
    return last_name(getattr(getattr(statement, "value", None), "func", None))


def _registers(run: Run, module: Module, name: str, statement: ast.stmt) -> bool:
    """Whether a statement decorates with an object, or calls a method that adds to its tables."""
    receiver = module.scope.vars.get(name)
    bases = getattr(receiver.cls, "mro", ()) if type(receiver) is Instance else ()
    classes = [
        Symbol(base.scope.module.path, base.node.name) for base in bases if type(base) is Class
    ]
    return hasattr(statement, "decorator_list") or run.index.registrations.adds_to_itself(
        classes, _callee(statement)
    )


def _override(run: Run, module: Module, star: ast.ImportFrom, name: str) -> None:
    """Let an `import *` replace a name that was bound before it."""
    source = import_module(run, module.path, star.module or "", star.level)
    if not name.startswith("_") and (value := _starred(run, source, name)) is not None:
        module.scope.vars[name] = value


def _starred(run: Run, source: Value, name: str) -> Value | None:
    if type(source) is Module:
        listed = constant(global_name(run, source, "__all__"))
        if isinstance(listed, tuple):
            return module_attribute(run, source, name) if name in listed else None
        return global_name(run, source, name)
    if type(source) is External and run.library.owns(source.name):
        return run.library.member(source, name)
    return UNKNOWN if name in _OFTEN_SHADOWED else None


def _is_empty_registry(value: Dict | Seq) -> bool:
    if type(value) is Dict:
        return not value.entries
    return value.type != "tuple" and not value.items


def _run_lazily(run: Run, module: Module, statements: list[ast.stmt]) -> bool:
    """Run top-level statements as at import time: outside any trace, and before everything.

    False if the budget ran out first.
    """
    pending = [statement for statement in statements if statement not in module.done]
    if not pending:
        return True
    # An import or a plain `def` needs no context, and most statements are one.
    first = pending[0]
    if len(pending) == 1 and isinstance(first, (ast.Import, ast.ImportFrom)):
        module.done.add(first)
        bind_imports(Frame(run, module.scope), first)
        return True
    if len(pending) == 1 and isinstance(first, ast.FunctionDef) and not first.decorator_list:
        module.done.add(first)
        function = Function(first, module.scope, None, 0)
        module.scope.vars[first.name] = run.library.replacement(function) or function
        return True
    finished = 0
    with run.muted_evaluation(0, LAZY_BUDGET):
        frame = Frame(run, module.scope)
        for statement in pending:
            if statement not in module.done:
                module.done.add(statement)
                _run_in_its_place(frame, statement)
            finished += 1
    return finished == len(pending)


def _run_in_its_place(frame: Frame, statement: ast.stmt) -> None:
    """It sees each global as the statements before it left that, whatever the later ones do."""
    # Any statement with an undecided test replaces the scope's dict.
    run, scope, module = frame.run, frame.scope, frame.scope.module
    outline = run.project.outline(module.path)
    if outline is None or not outline.rebound:
        frame.execute((statement,))
        return
    own = {name for name in outline.rebound if statement in outline.statements[name]}
    earlier = {}
    for name in sorted(outline.rebound.intersection(names_in(statement)) - own):
        global_name(run, module, name)
        before = [one for one in outline.statements[name] if one.lineno < statement.lineno]
        if before and (name, before[-1]) in module.versions and name in scope.vars:
            earlier[name] = module.versions[name, before[-1]]
    latest = {name: scope.vars[name] for name in earlier}
    scope.vars.update(earlier)
    try:
        frame.execute((statement,))
    finally:
        scope.vars.update(latest)
    for name in own & scope.vars.keys():
        module.versions[name, statement] = scope.vars[name]
