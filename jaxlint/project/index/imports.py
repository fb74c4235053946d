"""The files' summaries, the graph of their imports, and what a dotted name refers to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from jaxlint.project.consulted import imports_of
from jaxlint.project.index import summary
from jaxlint.project.index.layout import layout_of
from jaxlint.project.index.summary import Summary, binds_names_by_code, packages_in
from jaxlint.project.project import Probe, Project

# How many re-exports a name is followed through.
_MOST_STEPS = 20


class Symbol(NamedTuple):
    """A definition of the project's; or, with no `path`, the dotted name of something outside."""

    path: str
    name: str


# What a dotted name refers to, and the attributes that are then taken of that.
Meaning = tuple[Symbol, str] | None
# Gives a file's summary from an earlier run, if there is one.
Recall = Callable[[str], Summary | None]


def nothing_kept(path: str) -> None:
    """The `Recall` of a run without a cache."""


class ImportGraph:
    """`summaries` outlive this graph, which stands for the project as it was when it was made."""

    def __init__(self, project: Project, summaries: dict[str, Summary], recall: Recall) -> None:
        self.project, self._summaries, self._recall = project, summaries, recall
        self._imports: dict[str, list[str]] = {}
        # What `needs` has said, or is known to say.
        self.known_needs: dict[str, list[str]] = {}
        self._folders: dict[str, str] = {}
        self._resolved: dict[tuple[str, str], Meaning] = {}
        self._consulted: dict[tuple[str, str], tuple[Meaning, set[str], set[Probe]]] = {}
        self._is_logging = False
        self._exports: dict[str, dict[str, str | None]] = {}
        self._above: dict[tuple[str, bool], list[str]] = {}
        self._programs: dict[str, set[str]] = {}

    def summary(self, path: str) -> Summary:
        if path not in self._summaries:
            self._summaries[path] = self._recall(path) or self._summarise(path)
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
        if path not in self.known_needs:
            above = self.runs_first(path) if is_test_file(path) else []
            fixtures = (file for file in above if file.endswith("conftest.py"))
            self.known_needs[path] = [*self.imports(path), *fixtures]
        return self.known_needs[path]

    def runs(self, path: str) -> list[str]:
        """The files that run because this one does."""
        return [*self.imports(path), *self.runs_first(path)]

    def program(self, path: str) -> set[str]:
        """Every file that runs when this one does."""
        if path not in self._programs:
            self._programs[path] = reachable([path], self.runs)
        return self._programs[path]

    def run_by(self, paths: Iterable[str]) -> set[str]:
        """The files whose programs hold any of these."""
        return reachable(paths, lambda path: self._runners.get(path, ()))

    def importers(self, path: str) -> list[str]:
        return self._importers.get(path, [])

    def dependents(self, paths: Iterable[str]) -> list[str]:
        """The other files that import any of these, however indirectly."""
        start = set(paths)
        return sorted(reachable(start, self.importers) - start)

    def resolve(self, path: str, dotted: str) -> Meaning:
        if (path, dotted) not in self._resolved:
            self._resolved[path, dotted] = self._resolve(path, dotted, _MOST_STEPS)
        return self._resolved[path, dotted]

    def consult_imports(self, path: str) -> set[str]:
        """The packages that a file imports by name, for an analysis that then depends on them."""
        self.project.consult_in(path, imports_of(path))
        return packages_in(self.summary(path))

    def consult(self, path: str, dotted: str) -> Meaning:
        """Resolve a name for an analysis, which then depends on each step of the way."""
        project = self.project
        if (path, dotted) not in self._consulted:
            reads, probes = set[str](), set[Probe]()
            with project.logging(reads, probes):
                self._is_logging = True
                try:
                    meaning = self._resolve(path, dotted, _MOST_STEPS)
                finally:
                    self._is_logging = False
            self._consulted[path, dotted] = meaning, reads, probes
        meaning, reads, probes = self._consulted[path, dotted]
        project.reads |= reads
        project.probes |= probes
        return meaning

    def exporter(self, path: str, name: str) -> str | None:
        """The one module below a package that defines a name which the package binds by code."""
        return None if name.startswith("_") else self._exports_of(path).get(name)

    def answers(self) -> Iterator[tuple[str, object]]:
        for path in self.project.files():
            yield from ((name, (path, file)) for name, file in self._exports_of(path).items())

    def _summarise(self, path: str) -> Summary:
        with self.project.logging(set(), set()):
            source = self.project.try_source(path)
        if source is None:
            return summary.empty()
        return summary.summarise(source.tree)._replace(layout=layout_of(source))

    def _exports_of(self, path: str) -> dict[str, str | None]:
        if path not in self._exports:
            exports = self._exports[path] = {}
            folder = os.path.dirname(path) + os.sep
            is_dynamic = path.endswith("__init__.py") and binds_names_by_code(self.summary(path))
            for file in self.project.files() if is_dynamic else ():
                if file.startswith(folder) and not is_test_file(file):
                    for defined in self.summary(file).definitions:
                        if "." not in defined:
                            exports[defined] = None if defined in exports else file
        return self._exports[path]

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

    @cached_property
    def _runners(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.project.files():
            for other in self.runs(path):
                found.setdefault(other, []).append(path)
        return found

    def _find(self, path: str, name: str, level: int) -> str | None:
        folder = self._folders.get(path) or self._folders.setdefault(path, os.path.dirname(path))
        return self._find_from(folder, name, level)

    def _find_from(self, folder: str, name: str, level: int) -> str | None:
        finder = self.project if self._is_logging else self.project.resolver
        return finder.find(folder, name, level)

    def _imported(self, path: str) -> Iterator[tuple[str, int]]:
        for module, level, names in self.summary(path).imports:
            yield module, level
            package = self._find(path, module, level) if names else None
            if not names:
                yield module.partition(".")[0], 0
            elif package and _is_package(package):
                yield from ((f"{module}.{name}".lstrip("."), level) for name in names)

    def _resolve(self, path: str, dotted: str, steps: int) -> Meaning:
        own = self.summary(path)
        first, _, rest = dotted.partition(".")
        if not first or not steps:
            return None
        if self._is_logging:
            self.project.consult_in(path, first)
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

    def _imported_as(self, path: str, meaning: str, steps: int) -> Meaning:
        relative = meaning.lstrip(".")
        level, parts = len(meaning) - len(relative), relative.split(".")
        module = self._find(path, "" if level else parts.pop(0), level)
        if module is None:
            return None if level else (Symbol("", meaning), "")
        for position, part in enumerate(parts):
            own = self.summary(module) if module.endswith(".py") else summary.empty()
            folder = os.path.dirname(module) if module.endswith(".py") else module
            inner = self._find_from(folder, part, 1) if _is_package(module) else None
            if self._is_logging and module.endswith(".py"):
                self.project.consult_in(module, part)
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
