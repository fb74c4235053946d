"""What other modules of the same program do to the names and classes that a module uses.

The engine evaluates an imported module one name at a time, so it never meets a statement that
exists for its side effect: one that patches a name, registers a pytree or changes a setting.
"""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from functools import cache, cached_property

from jaxlint.project.index.foreign import Effects, Patch, Statement
from jaxlint.project.index.imports import ImportGraph, reachable
from jaxlint.project.index.summary import parts_in
from jaxlint.project.nodes import Def, Definition, is_main_guard, last_name

_REGISTERS = ("register_pytree", "register_dataclass", "register_static")
# With one of these, a program may run any file of the project.
_IMPORTS_BY_NAME = frozenset({"import_module", "__import__"})
_PATCHED_LIBRARIES = ("jax", "jaxlib", "numpy", "scipy", "math")


class ImportEffects:
    def __init__(self, graph: ImportGraph) -> None:
        self._graph, self._project = graph, graph.project
        self._mentions: dict[str, set[str]] = {}
        self._registrations = cache(self._find_registrations)
        self._beside = cache(self._find_beside)
        self._run_with = cache(self._find_run_with)
        self._helpers = cache(self._find_helpers)

    def on(self, path: str) -> Effects:
        """The patches and the settings that may hold while a module runs."""
        patches = [
            patch
            for patch, sources in self._patchers.items()
            if path in self._beside(sources - {path} if os.path.isabs(patch.module) else sources)
        ]
        settings = [one for one in self._settings if path in self._beside(frozenset(one[:1]))]
        return Effects(tuple(patches), settings=tuple(s for s in settings if s[0] != path))

    def excusing(self, path: str, known: Effects, codes: set[str]) -> Effects:
        """Those, and what may clear these faults, which is too costly to seek for all."""
        graph = self._graph
        trees: list[str] = []
        if not codes.isdisjoint(("JAX403", "JAX406")):
            below = [file for file in graph.files if path in graph.runs_first(file)]
            users = reachable([path, *below], graph.importers)
            program = reachable(users, graph.runs)
            trees = [*sorted(program - {path}), path]
        if any(not _IMPORTS_BY_NAME.isdisjoint(self._mentioned(other)) for other in trees):
            trees = sorted({*trees, *graph.files})
        found = [self._registrations(other) for other in trees]
        return known._replace(
            registrations=tuple(s for scan in found for s in scan.registrations if s[0] != path),
            registered_later=tuple(sorted({n for scan in found for n in scan.registered_later})),
            conditional_imports=self._conditional_imports(path) if "JAX701" in codes else (),
        )

    @cached_property
    def _patchers(self) -> dict[Patch, frozenset[str]]:
        """Each patch in the project, with the files that may bring it about."""
        files = self._project.files()
        found: dict[Patch, set[str]] = {}
        for path in files:
            for patch in self._patches(path):
                found.setdefault(patch, set()).add(path)
            for function, name in self._graph.summary(path).rebinders:
                word = function.partition(".")[0]
                users = (file for file in files if file != path and word in self._mentioned(file))
                found.setdefault(Patch(path, name), set()).update(users)
        return {patch: frozenset(found[patch]) for patch in sorted(found) if found[patch]}

    @cached_property
    def _settings(self) -> list[Statement]:
        summary = self._graph.summary
        return [(path, row) for path in self._project.files() for row in summary(path).settings]

    def _find_beside(self, sources: frozenset[str]) -> set[str]:
        """The files that are in some program with one of these."""
        return self._run_with(frozenset(self._graph.run_by(sources)))

    def _find_run_with(self, programs: frozenset[str]) -> set[str]:
        used = reachable(programs, self._graph.needs)
        return used.union(*map(self._graph.runs_first, used))

    def _mentioned(self, path: str) -> set[str]:
        if path not in self._mentions:
            self._mentions[path] = parts_in(self._graph.summary(path))
        return self._mentions[path]

    def _find_helpers(self, path: str) -> set[str] | None:
        """A file's functions that register a pytree; None if it names no registrar at all."""
        if not any(word.startswith(_REGISTERS) for word in self._mentioned(path)):
            return None
        outline = self._project.outline(path)
        definitions = outline.definitions if outline else ()
        return {one.name for one in definitions if isinstance(one, Def) and _registers(one, set())}

    def _patches(self, path: str) -> Iterator[Patch]:
        meanings = self._graph.summary(path).aliases
        for first, *rest in self._graph.summary(path).stores:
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

    def _find_registrations(self, path: str) -> Effects:
        files = path, *self._graph.imports(path)
        near = [names for names in map(self._helpers, files) if names is not None]
        source = self._project.try_source(path) if near else None
        if source is None:
            return Effects()
        helpers, tree = set[str]().union(*near), source.tree
        mentioned = self._mentioned(path)
        if self._helpers(path) is None and helpers.isdisjoint(mentioned):
            return Effects()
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
        return Effects(registrations=tuple(statements), registered_later=tuple(later))

    def _conditional_imports(self, path: str) -> tuple[Statement, ...]:
        found: list[Statement] = []
        for importer in self._graph.importers(path):
            source = self._project.try_source(importer)
            if source is None or path not in self._graph.imports(importer):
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


def _is_registrar(node: ast.AST, helpers: set[str]) -> bool:
    return (name := last_name(node)) in helpers or name.startswith(_REGISTERS)


def _registers(statement: ast.AST, helpers: set[str]) -> bool:
    return any(_is_registrar(node, helpers) for node in ast.walk(statement))


def _modules_named(node: ast.Import | ast.ImportFrom) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    package = node.module or ""
    return [package, *(f"{package}.{alias.name}".lstrip(".") for alias in node.names)]
