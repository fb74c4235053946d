"""Lints a project: has its modules analysed, their results merged, and the fixes planned."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import TYPE_CHECKING

from jaxlint.config import Settings, Version
from jaxlint.diagnostics import Finding, Span
from jaxlint.driver.merging import merge
from jaxlint.driver.report import Assumed, Goal, Job, ModuleResult, Progress, Report, unwatched
from jaxlint.project.environment import detection
from jaxlint.project.project import Probe, Project

if TYPE_CHECKING:
    from jaxlint.driver.cache.modules import Modules
    from jaxlint.driver.cache.parts import Cache
    from jaxlint.driver.coverage import Covered
    from jaxlint.driver.dispatches import Dispatches, Followed
    from jaxlint.driver.hints import Hint
    from jaxlint.driver.jobs import Outcome
    from jaxlint.driver.schedule import Schedule
    from jaxlint.project.index.summary import Summary


class Linter:
    """Lints one project, keeping each module's result until a file that it rests on changes."""

    def __init__(
        self,
        settings: Settings,
        *,
        overlays: Mapping[str, bytes | str] | None = None,
        cache: bool = False,
        parallel: bool = False,
        progress: Progress = unwatched,
    ) -> None:
        self._progress, self._born = progress, time.time_ns()
        self.settings = settings
        self.project = Project(settings, overlays)
        self.goal = Goal()
        self._summaries: dict[str, Summary] = {}
        self._use_cache = cache and not overlays
        self._parallel = parallel
        self._outcomes: dict[Job, Outcome] = {}
        # What is known of methods from before the last change.
        self._carried: Followed | None = None

    @cached_property
    def jax_version(self) -> Version | None:
        if self._use_cache:
            return self._cache.folder.jax_version()
        return detection.jax_version(self.settings)

    @cached_property
    def _state(self) -> Schedule:
        """All that is derived from the files as they now stand."""
        from jaxlint.driver.schedule import Schedule
        from jaxlint.project.index.imports import nothing_kept

        recall = self._cache.summaries.recall if self._use_cache else nothing_kept
        schedule = Schedule(self.project, self._summaries, recall, self.jax_version)
        if self._use_cache:
            self._cache.plans.resume(schedule)
        return schedule

    @cached_property
    def _dispatches(self) -> Dispatches:
        from jaxlint.driver.dispatches import Dispatches, Followed

        known = self._kept_modules.recall_methods() if self._uses_cache() else self._carried
        return Dispatches(self._state.index, self.jax_version, known or Followed({}))

    def update(self, path: str, content: bytes | str | None) -> None:
        """Set a whole file's overlay. None drops it, and has the disk read again."""
        from jaxlint.driver.carrying import Carrier
        from jaxlint.project.index.edits import edit_between

        if "_dispatches" in vars(self):
            self._carried = vars(self).pop("_dispatches").followed()
        if self._use_cache and "_state" in vars(self):
            # The cache stands for the disk, and is of no use from here on.
            for file in self.project.files():
                self._state.index.graph.summary(file)
        resolver = self.project.resolver
        self.project.update(path, content)
        moved = self.project.resolver is not resolver
        old = self._summaries.pop(path, None)
        vars(self).pop("_state", None)
        self._use_cache = False
        outcomes, self._outcomes = self._outcomes, {}
        find = self.project.resolver.find

        @cache
        def carrier() -> Carrier | None:
            edit = old and edit_between(path, old, self._state.index.graph.summary(path))
            return Carrier(edit) if edit else None

        def is_lost(probes: Sequence[Probe]) -> bool:
            return moved and any(resolver.find(*probe) != find(*probe) for probe in probes)

        for job, outcome in outcomes.items():
            # The module's own analysis waits until it is asked for.
            kept = None if job.path == path or is_lost(outcome.probes) else outcome
            if kept and path in kept.reads:
                kept = one.outcome(kept, job, self._state.analyser) if (one := carrier()) else None
            self._outcomes |= {job: kept} if kept else {}
        if self._carried and is_lost(self._carried.probes):
            self._carried = None
        elif self._carried and path in self._carried.reads:
            self._carried = one.methods(self._carried) if (one := carrier()) else None
        # It may be told of further changes before it is next used.
        vars(self).pop("_state", None)

    def dependents(self, path: str) -> list[str]:
        """The project's files that import this one, however indirectly."""
        return self._state.index.graph.dependents([path])

    def lint(self, files: Sequence[str]) -> Report:
        """The faults in these files or reached from them, given all their callers."""
        with _collector_paused():
            reports = self._cache.reports if self._uses_cache() else None
            report = reports.recall(files) if reports else None
            if report is None:
                self.project.after_parse = self._after_parse
                cache = self._kept_modules if reports else None
                assumed = self._assumed()
                named = list(dict.fromkeys([*files, *assumed]))
                results = self._analyse([*named, *self._state.callers(named)], assumed, cache)
                report = merge(results, set(named), self.reports)._replace(files=len(files))
                report = self._with_fixes(report, results)
                if cache and reports:
                    reads = self._keep(cache, with_plan=True).reads
                    reports.keep(files, report, self._outcomes.values(), reads, self._cache.plans)
            return report

    def lint_module(self, path: str, *, fixes: bool = False) -> Report:
        """The faults that one module reaches, whoever else calls its functions."""
        with _collector_paused():
            cache = self._kept_modules if self._uses_cache() else None
            results = self._analyse([path], self._assumed(), cache)
            if cache:
                self._keep(cache, with_plan=not self._cache.plans.is_current)
            report = merge(results, {path}, self.reports)
            return self._with_fixes(report, results) if fixes else report

    def coverage(self, files: Sequence[str], report: Report) -> list[Covered]:
        from jaxlint.driver.coverage import Coverage

        return Coverage(self._state.index, report).of(files)

    def reports(self, finding: Finding) -> bool:
        """Whether the settings and the `noqa` comments let a finding through."""
        from jaxlint.project.files import noqa

        code = finding.code
        if code == "JAX509" and self._state.enables_x64:
            return False
        for span in {finding.span, *finding.anchors}:
            if not self.settings.reports(code, span.path):
                return False
            if not self.settings.ignore_noqa and noqa.may_be_in(self.project.content(span.path)):
                source = self.project.try_source(span.path)
                if source is not None and noqa.suppressed(source, span, code):
                    return False
        return finding.span in finding.anchors or not self.settings.excludes(finding.span.path)

    def describe(self, path: str, row: int, column: int, cell: int | None = None) -> str | None:
        """Whether the name at a place is traced or static, and why, in Markdown."""
        from jaxlint.driver.hover import describe

        jobs = (self._state.job(module, ()) for module in self._nearest_first(path))
        with _collector_paused():
            return describe(
                self._state.index,
                jobs,
                self.jax_version,
                Span(path, row, column, row, column, cell),
            )

    def hints(self, path: str, is_wanted: Callable[[], bool] = lambda: True) -> list[Hint]:
        """Whether each parameter of a file's traced functions is traced or static."""
        from jaxlint.driver.hints import hints

        with _collector_paused():
            results = self._analyse(list(self._nearest_first(path)), self._assumed(), None)
            return hints(self._state.index, results, self.jax_version, path, is_wanted)

    def _after_parse(self) -> None:
        if len(self._summaries) + 1 < len(self.project.files()):
            self._progress("Reading files", len(self._summaries), len(self.project.files()))
        # Trees are many objects and hold no cycles. Hiding them from the collector saves time, but
        # affects the whole process, so it is done only where we may fork too.
        if self._parallel:
            gc.freeze()

    def _nearest_first(self, path: str) -> Iterator[str]:
        yield path
        yield from sorted(
            self.dependents(path),
            key=lambda other: path not in self._state.index.graph.imports(other),
        )

    def _uses_cache(self) -> bool:
        return self._use_cache and self.goal == Goal()

    @cached_property
    def _cache(self) -> Cache:
        from jaxlint.driver.cache.parts import Cache

        return Cache(self.project, self._born)

    @cached_property
    def _kept_modules(self) -> Modules:
        return self._cache.modules(self._state.analyser)

    def _keep(self, cache: Modules, *, with_plan: bool) -> Followed:
        followed, files = self._dispatches.followed(), self.project.files()
        self._cache.summaries.keep(self._summaries, files)
        if with_plan:
            self._cache.plans.keep(self._state.plan(), self._summaries)
        cache.keep_methods(followed)
        cache.keep(self._outcomes, files)
        return followed

    def _assumed(self) -> dict[str, Assumed]:
        if not self.settings.assume_jit:
            return {}
        from jaxlint.driver.assumptions import locate

        return locate(self._state.index.graph, self.settings.assume_jit)

    def _analyse(
        self, paths: Sequence[str], assumed: Mapping[str, Assumed], cache: Modules | None
    ) -> dict[Job, ModuleResult]:
        jobs = [self._state.job(path, assumed.get(path, ())) for path in paths]
        self._run(jobs, cache)
        jobs = [self._with_effects(job) for job in jobs]
        self._run(jobs, cache)
        return {job: self._dispatches.completed(self._outcomes[job].result) for job in jobs}

    def _with_effects(self, job: Job) -> Job:
        """The job again, with what other modules do that may clear its findings."""
        codes = {claim.finding.code for claim in self._outcomes[job].result.claims} - {"JAX001"}
        if not codes:
            return job
        return job._replace(effects=self._state.effects.excusing(job.path, job.effects, codes))

    def _run(self, jobs: Sequence[Job], cache: Modules | None) -> None:
        from jaxlint.driver.jobs import run_jobs

        if cache is not None:
            self._outcomes |= cache.recall([job for job in jobs if job not in self._outcomes])
        known, answers = self._outcomes, self._state.index.answers_to
        missing = [j for j in jobs if j not in known or known[j].answers != answers(known[j].names)]
        outcomes = run_jobs(
            self._state.analyser,
            missing,
            self._parallel,
            self._progress,
            lambda result: self._dispatches.prepare(result.leads),
        )
        self._outcomes.update(zip(missing, outcomes, strict=True))

    def _with_fixes(self, report: Report, results: Mapping[Job, ModuleResult]) -> Report:
        has_more = self.goal.adding or self.goal.recorded
        if not has_more and all(finding.code == "JAX001" for finding in report.findings):
            return report
        from jaxlint.driver.repairs import with_fixes

        self._progress("Planning fixes", 0, 0)

        def callers(path: str) -> dict[Job, ModuleResult]:
            return self._analyse([path, *self.dependents(path)], self._assumed(), None)

        return with_fixes(
            report, self._state.index, self.jax_version, results, callers, self.goal, self.reports
        )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Syntax trees are many objects and no garbage: the collector would double the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
