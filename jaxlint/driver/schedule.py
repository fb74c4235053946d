"""Decides, from the index, which modules to analyse and where to start in each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from jaxlint.config import Version
from jaxlint.driver.jobs import Analyser
from jaxlint.driver.report import Assumed, Job
from jaxlint.project.digests import digest
from jaxlint.project.index.edits import is_linked_alike
from jaxlint.project.index.effects import ImportEffects
from jaxlint.project.index.imports import Recall, Symbol, reachable
from jaxlint.project.index.index import Index
from jaxlint.project.index.summary import Summary, parts_in
from jaxlint.project.project import Project

if TYPE_CHECKING:
    from jaxlint.models.goals import Roots


class Plan(NamedTuple):
    """What takes the whole index to work out."""

    # With nothing assumed.
    jobs: dict[str, Job]
    needs: dict[str, list[str]]
    answers: dict[str, str]
    # The functions that assign to globals. Whichever file names one may bring that about.
    rebinders: list[str]


class Schedule:
    """It stands for one state of the project."""

    def __init__(
        self,
        project: Project,
        summaries: dict[str, Summary],
        recall: Recall,
        version: Version | None,
    ) -> None:
        self.index = Index(project, summaries, recall)
        self.effects = ImportEffects(self.index.graph)
        self.analyser = Analyser(self.index, version)
        self._reaches: dict[str, bool] = {}
        self._jobs: dict[str, Job] = {}

    def job(self, path: str, assumed: Assumed) -> Job:
        if assumed:
            return self._job(path, assumed)
        if path not in self._jobs:
            is_worthwhile = self._reaches_jax(path)
            self._jobs[path] = self._job(path, ()) if is_worthwhile else Job(path, False, (), ())
        return self._jobs[path]

    def plan(self) -> Plan:
        return Plan(self._jobs, self.index.graph.known_needs, self.index.answers, self._rebinders)

    def resume(
        self, plan: Plan, earlier: Mapping[str, Summary], may_mention: Callable[[str], bool]
    ) -> bool:
        """Take over a plan, if the files that have changed since bear on the others as before."""
        graph, news = self.index.graph, set[str]()
        for path, old in earlier.items():
            new = graph.summary(path)
            added = new.definitions.keys() - old.definitions.keys()
            if not (is_linked_alike(old, new) and news.isdisjoint(added)):
                return False
            news |= added
        if any(map(may_mention, news)):
            return False
        if not all(self._leads_alike(path, old, plan) for path, old in earlier.items()):
            return False
        self._jobs, graph.known_needs, self._rebinders = plan.jobs, plan.needs, plan.rebinders
        # A package that binds names by code now has the new ones.
        self.index.answers = plan.answers | {name: digest(name) for name in news}
        for path, old in earlier.items():
            if path in self._jobs and self._jobs[path].reaches_jax:
                self._jobs[path] = self._with_new_roots(self._jobs[path], old)
        return True

    def callers(self, named: Sequence[str]) -> list[str]:
        """The other modules whose code may run these: their importers, and those of their bases."""
        graph, hierarchy = self.index.graph, self.index.hierarchy
        if graph.files <= set(named):
            return []
        classes = [Symbol(path, name) for path in named for name in graph.summary(path).bases]
        bases = {base.path for cls in classes for base in hierarchy.ancestors(cls)}
        return sorted(reachable([*named, *bases], graph.importers) - set(named))

    @cached_property
    def enables_x64(self) -> bool:
        from jaxlint.project.environment.precision import enables_x64

        project = self.index.graph.project
        return enables_x64(project.settings.root, map(project.content, project.files()))

    @cached_property
    def _roots(self) -> Roots:
        from jaxlint.models.goals import Roots

        return Roots(self.index)

    @cached_property
    def _rebinders(self) -> list[str]:
        graph = self.index.graph
        found = (function for path in graph.files for function, _ in graph.summary(path).rebinders)
        return sorted({function.partition(".")[0] for function in found})

    def _job(self, path: str, assumed: Assumed) -> Job:
        return Job(path, True, self._roots.of(path), assumed, self.effects.on(path))

    def _leads_alike(self, path: str, old: Summary, plan: Plan) -> bool:
        """Whether a file's old definitions differ only in names that lead nowhere."""
        new = self.index.graph.summary(path)
        if not (parts_in(old) ^ parts_in(new)).isdisjoint(plan.rebinders):
            return False
        for name, before in old.definitions.items():
            for dotted in {*before.references} ^ {*new.definitions[name].references}:
                symbol, _ = self.index.graph.resolve(path, dotted) or (None, "")
                if dotted.partition(".")[0] in ("self", "cls", "") or (
                    symbol and (symbol.path or self._roots.is_transform(symbol))
                ):
                    return False
        return True

    def _with_new_roots(self, job: Job, old: Summary) -> Job:
        known = {name: definition.references for name, definition in old.definitions.items()}
        roots = (
            name
            for name, definition in self.index.graph.summary(job.path).definitions.items()
            if (
                name in job.roots
                if definition.references == known.get(name)
                else definition.kind == "function" and self._roots.is_root(Symbol(job.path, name))
            )
        )
        return job._replace(roots=tuple(roots))

    def _reaches_jax(self, path: str) -> bool:
        """Whether a file, or one that it imports, imports JAX or a library built on it."""
        seen, pending = {path}, [path]
        for current in pending:
            known = self._reaches.get(current)
            if known or (known is None and self._uses_jax(current)):
                self._reaches[path] = True
                return True
            if known is None:
                fresh = [other for other in self.index.graph.needs(current) if other not in seen]
                seen.update(fresh)
                pending += fresh
        self._reaches.update(dict.fromkeys(seen, False))
        return False

    def _uses_jax(self, path: str) -> bool:
        from jaxlint.models import registry

        summary = self.index.graph.summary(path)
        wrappers = {
            name.partition(".")[0] for name in self.index.graph.project.settings.jit_wrappers
        }
        if ["os", "environ", "JAX_DISABLE_JIT"] in summary.stores:
            return True
        return any(
            not level and (registry.is_of_jax(module) or module.partition(".")[0] in wrappers)
            for module, level, _ in summary.imports
        )
