"""The parts of the index, for one state of the project."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from jaxlint.project.digests import digest
from jaxlint.project.index.hierarchy import Hierarchy
from jaxlint.project.index.imports import ImportGraph, Recall, nothing_kept
from jaxlint.project.index.references import References
from jaxlint.project.index.registrations import Registrations
from jaxlint.project.index.summary import Summary
from jaxlint.project.project import Project


class Index:
    """Make a new one after any change. Only the changed file's summary need be dropped."""

    def __init__(
        self, project: Project, summaries: dict[str, Summary], recall: Recall = nothing_kept
    ) -> None:
        self.graph = ImportGraph(project, summaries, recall)
        self.hierarchy = Hierarchy(self.graph)
        self.references = References(self.graph, self.hierarchy)
        self.registrations = Registrations(self.graph, self.hierarchy)

    def __reduce__(self) -> tuple[object, ...]:
        summaries = {path: self.graph.summary(path) for path in self.graph.files}
        return Index, (self.graph.project, summaries), {"answers": self.answers}

    @cached_property
    def answers(self) -> dict[str, str]:
        """By consulted name, a digest of how files that an analysis does not read bear on that."""
        found: dict[str, list[object]] = {}
        with self.graph.project.logging(set(), set()):
            for part in (self.graph, self.hierarchy, self.registrations):
                for name, answer in part.answers():
                    found.setdefault(name, []).append(answer)
        return {name: digest(repr((name, answers))) for name, answers in found.items()}

    def answers_to(self, names: Iterable[str]) -> str:
        return digest("".join(filter(None, map(self.answers.get, names))))
