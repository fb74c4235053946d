"""The parts of the index, for one state of the project."""

from __future__ import annotations

import os
from collections.abc import MutableMapping
from functools import cached_property
from hashlib import blake2b

from jaxlint.project.index.hierarchy import Hierarchy
from jaxlint.project.index.imports import ImportGraph, Symbol
from jaxlint.project.index.references import References
from jaxlint.project.index.registrations import Registrations
from jaxlint.project.index.summary import Summary, binds_names_by_code
from jaxlint.project.project import Project


class Index:
    """Make a new one after any change. Only the changed file's summary need be dropped."""

    def __init__(self, project: Project, summaries: MutableMapping[str, Summary]) -> None:
        self._summaries = summaries
        self.graph = ImportGraph(project, summaries)
        self.hierarchy = Hierarchy(self.graph)
        self.references = References(self.graph, self.hierarchy)
        self.registrations = Registrations(self.graph, self.hierarchy)

    def __reduce__(self) -> tuple[object, ...]:
        return Index, (self.graph.project, self._summaries)

    @cached_property
    def structure(self) -> str:
        """A digest of how one module can bear on another that does not import it.

        The classes' members are left to `Hierarchy.answers`, as a module asks about few of them.
        """
        digest = blake2b(repr(self.registrations.shape()).encode(errors="replace"), digest_size=16)
        packages: tuple[str, ...] = ()
        for path in self.graph.project.files():
            summary = self.graph.summary(path)
            bases = [(n, b) for n in summary.bases if (b := self.hierarchy.bases(Symbol(path, n)))]
            if path.endswith("__init__.py") and binds_names_by_code(summary):
                packages += (os.path.dirname(path),)
            if bases:
                digest.update(repr((path, bases)).encode(errors="replace"))
        for path in self.graph.project.files():
            if path.startswith(packages):
                names = [name for name in self.graph.summary(path).definitions if "." not in name]
                digest.update(repr((path, names)).encode(errors="replace"))
        return digest.hexdigest()
