"""What other modules of the same program do to the names and classes that a module uses.

The engine evaluates an imported module one name at a time, so it never meets a statement that
exists for its side effect: one that patches a name, registers a pytree or changes a setting.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from jaxlint.project.import_scan import Survey
from jaxlint.project.nodes import Def, Definition, imported_names, is_main_guard, last_name
from jaxlint.project.project import Project

# In a patch, stands for a name that is computed.
ANY_NAME = "*"
_REGISTERS = r"register_(pytree|dataclass|static)"
_CONFIGURES = rb"var_defaults|hijax|jax_disable_jit"
_ASSIGNS_INTO = rb"(?m)(?:^[ \t]*(\w+)[.\[][^=\n(]*=(?!=)|setattr\(\s*(\w+))"
_IMPORTS = rb"import[ \t]+(?:\([^)]*|[^\n]*)"
_PATCHED_LIBRARIES = ("jax", "jaxlib", "numpy", "scipy", "math")

# A file, and the row at which a statement starts.
Statement = tuple[str, int]


class Patch(NamedTuple):
    # The path of one of the project's modules, or the dotted name of another.
    module: str
    # A global name, perhaps with the attribute or the key that is assigned after a dot.
    name: str


class Effects(NamedTuple):
    patches: tuple[Patch, ...] = ()
    # Top-level statements that register pytrees, and those that change a library's settings.
    registrations: tuple[Statement, ...] = ()
    settings: tuple[Statement, ...] = ()
    # The names that a function hands to a registration, whenever it runs.
    registered_later: tuple[str, ...] = ()
    # Every import of the module, if none of them is unconditional.
    conditional_imports: tuple[Statement, ...] = ()


class ImportEffects:
    def __init__(self, project: Project, survey: Survey) -> None:
        self._project = project
        self._survey = survey
        self._imports: dict[str, list[str]] = {}
        self._importers: dict[str, list[str]] = {}
        self._scans: dict[str, Effects] = {}
        self._rebinders: dict[str, list[tuple[str, str]]] = {}

    def forget(self, path: str) -> None:
        """Drop what a change to this file outdates."""
        for stale in (path, *self._importers.get(path, ())):
            self._scans.pop(stale, None)
            self._rebinders.pop(stale, None)
        self._imports.clear()
        self._importers.clear()

    def on(self, path: str, reads: Iterable[str], codes: set[str]) -> Effects:
        """The effects that may bear on an analysis that read these files and found these faults."""
        self._link(path)
        program = _reachable(_reachable([path], self._importers), self._imports)
        others = sorted(program - {path})
        scans = [self._scan(other) for other in others]
        read = set(reads)
        patches = {patch for scan in scans for patch in scan.patches}
        patches = {p for p in patches if p.module in read or not os.path.isabs(p.module)}
        patches.update(p for p in self._scan(path).patches if not os.path.isabs(p.module))
        for module in read & program:
            for function, name in self._global_rebinders(module):
                callers = (other for other in others if other != module)
                if any(function.encode() in self._project.content(other) for other in callers):
                    patches.add(Patch(module, name))
        trees = [] if codes.isdisjoint(("JAX403", "JAX406")) else [*scans, self._scan(path)]
        return Effects(
            tuple(sorted(patches)),
            tuple(s for scan in trees for s in scan.registrations if s[0] != path),
            tuple(statement for scan in scans for statement in scan.settings),
            tuple(sorted({name for scan in trees for name in scan.registered_later})),
            self._conditional_imports(path) if "JAX701" in codes else (),
        )

    def _link(self, path: str) -> None:
        """Build the graph of imports. Python and pytest also run some files above a module."""
        if path in self._imports:
            return
        files = {path, *self._project.files()}
        for file in sorted(files - self._imports.keys()):
            implicit, folder = list[str](), os.path.dirname(file)
            is_test = os.path.basename(file).startswith("test") or file.endswith("_test.py")
            while folder.startswith(self._project.settings.root) and folder != os.sep:
                names = ("__init__.py", "conftest.py") if is_test else ("__init__.py",)
                implicit += (os.path.join(folder, name) for name in names)
                folder = os.path.dirname(folder)
            self._imports[file] = [*self._survey.imports(file), *files.intersection(implicit)]
            for imported in self._imports[file]:
                self._importers.setdefault(imported, []).append(file)

    def _scan(self, path: str) -> Effects:
        if path not in self._scans:
            content = self._project.content(path)
            near = [content, *map(self._project.content, self._survey.imports(path))]
            registers = any(re.search(_REGISTERS.encode(), text) for text in near)
            configures = re.search(_CONFIGURES, content) is not None
            patches = _may_patch(content)
            source = self._project.try_source(path) if registers or configures or patches else None
            effects = Effects()
            if source is not None and patches:
                effects = effects._replace(patches=tuple(self._patches(path, source.tree)))
            if source is not None and registers:
                effects = self._with_registrations(effects, path, source.tree)
            if source is not None and configures:
                settings = (
                    (path, node.lineno)
                    for node in source.tree.body
                    if isinstance(node, ast.Expr)
                    and re.search(_CONFIGURES, ast.unparse(node).encode())
                )
                effects = effects._replace(settings=tuple(settings))
            self._scans[path] = effects
        return self._scans[path]

    def _patches(self, path: str, tree: ast.Module) -> Iterator[Patch]:
        imports = [n for n in ast.walk(tree) if isinstance(n, (ast.Import, ast.ImportFrom))]
        meanings = {name: full for node in imports for _, name, full in imported_names(node)}
        for node in ast.walk(tree):
            first, *rest = _assigned(node) or [""]
            if first not in meanings or not rest:
                continue
            relative = meanings[first].lstrip(".")
            level, parts = len(meanings[first]) - len(relative), [*relative.split("."), *rest]
            if parts[:2] == ["sys", "modules"] and len(parts) == 3:
                parts = parts[2].split(".")
            if not level and parts[0] in _PATCHED_LIBRARIES:
                yield Patch(".".join(parts[:-1]), parts[-1])
                continue
            for cut in reversed(range(bool(not level), len(parts))):
                found = self._project.find(os.path.dirname(path), ".".join(parts[:cut]), level)
                if found is not None:
                    yield Patch(found, ".".join(parts[cut : cut + 2]))
                    break

    def _with_registrations(self, effects: Effects, path: str, tree: ast.Module) -> Effects:
        helpers = set[str]()
        for module in (path, *self._survey.imports(path)):
            if re.search(_REGISTERS.encode(), self._project.content(module)):
                outline = self._project.outline(module)
                for definition in outline.definitions if outline else ():
                    if isinstance(definition, Def) and _registers(definition, set()):
                        helpers.add(definition.name)
        statements, later = [], set[str]()
        for node in tree.body:
            if not _registers(node, helpers):
                continue
            if not isinstance(node, Definition) and not is_main_guard(node):
                statements.append((path, node.lineno))
                continue
            for inner in ast.walk(node):
                if isinstance(inner, ast.Call) and _is_registrar(inner.func, helpers):
                    later.update(map(last_name, inner.args[:1]))
                elif isinstance(inner, ast.For) and _registers(inner, helpers):
                    later.update(map(last_name, ast.walk(inner.iter)))
        return effects._replace(registrations=tuple(statements), registered_later=tuple(later))

    def _global_rebinders(self, path: str) -> list[tuple[str, str]]:
        """Each function with a `global` statement, and a name that it declares."""
        if path not in self._rebinders:
            outline = b"global " in self._project.content(path) and self._project.outline(path)
            self._rebinders[path] = [
                (definition.name, name)
                for definition in (outline.definitions if outline else ())
                for node in ast.walk(definition)
                if isinstance(node, ast.Global)
                for name in node.names
            ]
        return self._rebinders[path]

    def _conditional_imports(self, path: str) -> tuple[Statement, ...]:
        found: list[Statement] = []
        for importer in self._importers.get(path, ()):
            source = self._project.try_source(importer)
            if source is None or path not in self._survey.imports(importer):
                return ()
            folder = os.path.dirname(importer)
            for node in ast.walk(source.tree):
                if isinstance(node, (ast.Import, ast.ImportFrom)) and any(
                    self._project.find(folder, name, getattr(node, "level", 0)) == path
                    for name in _modules_named(node)
                ):
                    if not node.col_offset:
                        return ()
                    found.append((importer, node.lineno))
        return tuple(found)


def _reachable(start: Iterable[str], edges: Mapping[str, list[str]]) -> set[str]:
    found = set(start)
    pending = list(found)
    while pending:
        fresh = set(edges.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found


def _may_patch(content: bytes) -> bool:
    """Whether the text assigns into something that it may have imported."""
    roots = {word for pair in re.findall(_ASSIGNS_INTO, content) for word in pair}
    if not roots - {b"", b"self", b"cls"}:
        return False
    return not roots.isdisjoint(re.findall(rb"\w+", b" ".join(re.findall(_IMPORTS, content))))


def _assigned(node: ast.AST) -> list[str]:
    """The names and keys that lead to what an assignment's target, or a `setattr`, writes."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "setattr" and node.args[1:]:
        owner, name = _steps(node.args[0]), getattr(node.args[1], "value", None)
        return owner and [*owner, name if isinstance(name, str) else ANY_NAME]
    return _steps(node) if isinstance(getattr(node, "ctx", None), ast.Store) else []


def _steps(node: ast.AST) -> list[str]:
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        step = node.attr if isinstance(node, ast.Attribute) else getattr(node.slice, "value", None)
        owner = _steps(node.value)
        return [*owner, step] if owner and isinstance(step, str) else []
    return [node.id] if isinstance(node, ast.Name) else []


def _is_registrar(node: ast.AST, helpers: set[str]) -> bool:
    return (name := last_name(node)) in helpers or re.match(_REGISTERS, name) is not None


def _registers(statement: ast.AST, helpers: set[str]) -> bool:
    return any(_is_registrar(node, helpers) for node in ast.walk(statement))


def _modules_named(node: ast.Import | ast.ImportFrom) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    package = node.module or ""
    return [package, *(f"{package}.{alias.name}".lstrip(".") for alias in node.names)]
