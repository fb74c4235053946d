"""The files' summaries, the graph of their imports, and what a dotted name refers to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from jaxlint.project.index import summary
from jaxlint.project.index.layout import layout_of
from jaxlint.project.index.summary import Summary, binds_names_by_code
from jaxlint.project.project import Project

# How many re-exports a name is followed through.
_MOST_STEPS = 20


class Symbol(NamedTuple):
    """A definition of the project's; or, with no `path`, the dotted name of something outside."""

    path: str
    name: str


class ImportGraph:
    """`summaries` outlive this graph, which stands for the project as it was when it was made."""

    def __init__(self, project: Project, summaries: MutableMapping[str, Summary]) -> None:
        self.project, self._summaries = project, summaries
        self._imports: dict[str, list[str]] = {}
        self._needs: dict[str, list[str]] = {}
        self._folders: dict[str, str] = {}
        self._resolved: dict[tuple[str, str], tuple[Symbol, str] | None] = {}
        self._exports: dict[str, dict[str, str | None]] = {}
        self._above: dict[tuple[str, bool], list[str]] = {}
        self._programs: dict[str, set[str]] = {}

    def summary(self, path: str) -> Summary:
        if path not in self._summaries:
            source = self.project.try_source(path)
            self._summaries[path] = (
                summary.summarise(source.tree)._replace(layout=layout_of(source))
                if source
                else summary.empty()
            )
        return self._summaries[path]

    def imports(self, path: str) -> list[str]:
        """The project's files that a file imports, anywhere in it."""
        if path not in self._imports:
            found = {self._find(path, name, level) for name, level in self._imported(path)}
            self._imports[path] = sorted(f for f in found if f and f != path and f.endswith(".py"))
        return self._imports[path]

    def runs_first(self, path: str) -> list[str]:
        """The files above a module that Python, or pytest, runs before it."""
        key = os.path.dirname(path), is_test_file(path)
        if key not in self._above:
            folder, root = key[0], self.project.settings.root
            names = ("__init__.py", "conftest.py") if key[1] else ("__init__.py",)
            found = []
            while folder.startswith(root) and folder != os.path.dirname(folder):
                found += [os.path.join(folder, name) for name in names]
                folder = os.path.dirname(folder)
            self._above[key] = [file for file in found if file in self.files]
        return [file for file in self._above[key] if file != path]

    def needs(self, path: str) -> list[str]:
        """The files whose definitions a module can use: its imports, and a test's fixtures."""
        if path not in self._needs:
            above = self.runs_first(path) if is_test_file(path) else []
            fixtures = (file for file in above if file.endswith("conftest.py"))
            self._needs[path] = [*self.imports(path), *fixtures]
        return self._needs[path]

    def runs(self, path: str) -> list[str]:
        """The files that run because this one does."""
        return [*self.imports(path), *self.runs_first(path)]

    def program(self, path: str) -> set[str]:
        """Every file that runs when this one does."""
        if path not in self._programs:
            self._programs[path] = reachable([path], self.runs)
        return self._programs[path]

    def importers(self, path: str) -> list[str]:
        return self._importers.get(path, [])

    def dependents(self, paths: Iterable[str]) -> list[str]:
        """The other files that import any of these, however indirectly."""
        start = set(paths)
        return sorted(reachable(start, self.importers) - start)

    def resolve(self, path: str, dotted: str) -> tuple[Symbol, str] | None:
        """What a dotted name means in a file, and the attributes that are then taken of that."""
        if (path, dotted) not in self._resolved:
            self._resolved[path, dotted] = self._resolve(path, dotted, _MOST_STEPS)
        return self._resolved[path, dotted]

    def exporter(self, path: str, name: str) -> str | None:
        """The one module below a package that defines a name which the package binds by code."""
        if path not in self._exports:
            exports = self._exports[path] = {}
            folder = os.path.dirname(path) + os.sep
            is_dynamic = path.endswith("__init__.py") and binds_names_by_code(self.summary(path))
            for file in self.project.files() if is_dynamic else ():
                if file.startswith(folder) and not is_test_file(file):
                    for defined in self.summary(file).definitions:
                        exports[defined] = None if defined in exports else file
        return None if name.startswith("_") else self._exports[path].get(name)

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.project.files())

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.project.files():
            for imported in self.needs(path):
                found.setdefault(imported, []).append(path)
        return found

    def _find(self, path: str, name: str, level: int) -> str | None:
        folder = self._folders.get(path) or self._folders.setdefault(path, os.path.dirname(path))
        return self.project.resolver.find(folder, name, level)

    def _imported(self, path: str) -> Iterator[tuple[str, int]]:
        for module, level, names in self.summary(path).imports:
            yield module, level
            package = self._find(path, module, level) if names else None
            if not names:
                yield module.partition(".")[0], 0
            elif package and _is_package(package):
                yield from ((f"{module}.{name}".lstrip("."), level) for name in names)

    def _resolve(self, path: str, dotted: str, steps: int) -> tuple[Symbol, str] | None:
        own = self.summary(path)
        first, _, rest = dotted.partition(".")
        if not first or not steps:
            return None
        if first in own.definitions:
            return Symbol(path, first), rest
        if first in own.aliases:
            return self._imported_as(path, f"{own.aliases[first]}.{rest}".rstrip("."), steps)
        for star in own.stars:
            found = self._imported_as(path, star + dotted, steps)
            if found and (found[0].path or star == own.stars[-1]):
                return found
        source = self.exporter(path, first)
        return self._resolve(source, dotted, steps - 1) if source else None

    def _imported_as(self, path: str, meaning: str, steps: int) -> tuple[Symbol, str] | None:
        relative = meaning.lstrip(".")
        level, parts = len(meaning) - len(relative), relative.split(".")
        module = self._find(path, "" if level else parts.pop(0), level)
        if module is None:
            return None if level else (Symbol("", meaning), "")
        for position, part in enumerate(parts):
            own = self.summary(module) if module.endswith(".py") else summary.empty()
            folder = os.path.dirname(module) if module.endswith(".py") else module
            inner = self.project.resolver.find(folder, part, 1) if _is_package(module) else None
            # A package's own name for something hides a module of that name.
            hidden = part in own.definitions or own.aliases.get(part, "").endswith(f"{part}.{part}")
            if inner is None or hidden:
                is_file = module.endswith(".py")
                return (
                    self._resolve(module, ".".join(parts[position:]), steps - 1)
                    if is_file
                    else None
                )
            module = inner
        return None


@lru_cache(maxsize=1 << 14)
def is_test_file(path: str) -> bool:
    """Whether pytest or unittest would collect it."""
    name = os.path.basename(path)
    return name.endswith(".py") and (name.startswith("test") or name.endswith("_test.py"))


def is_test_code(path: str, root: str) -> bool:
    """Whether it is a test, or lies with the tests of the project at `root`."""
    parts = path.removeprefix(root).split(os.sep)
    return is_test_file(path) or not {"test", "tests", "conftest.py"}.isdisjoint(parts)


def reachable(start: Iterable[str], edges: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(start)
    pending = list(found)
    while pending:
        fresh = set(edges(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


def _is_package(module: str) -> bool:
    return module.endswith("__init__.py") or not module.endswith(".py")
