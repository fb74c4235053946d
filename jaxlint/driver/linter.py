"""Lints a project: has its modules analysed, their results merged, and the fixes planned."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from jaxlint.config import Settings, Version
from jaxlint.diagnostics import Finding, Span
from jaxlint.driver.jobs import Outcome, run_jobs
from jaxlint.driver.merging import merge
from jaxlint.driver.report import Job, ModuleResult, Report
from jaxlint.project.environment import detection
from jaxlint.project.files import noqa
from jaxlint.project.import_effects import ImportEffects
from jaxlint.project.import_scan import Survey
from jaxlint.project.project import Project

if TYPE_CHECKING:
    from jaxlint.driver.cache import Cache


# With more modules than this to analyse, trees are freed as soon as they can be.
_MANY = 30


class Linter:
    """Lints one project, keeping each module's result until a file that it rests on changes."""

    def __init__(
        self,
        settings: Settings,
        *,
        overlays: Mapping[str, bytes | str] | None = None,
        cache: bool = False,
        parallel: bool = False,
    ) -> None:
        self.settings = settings
        self.project = Project(settings, overlays)
        self._survey = Survey(self.project)
        self._effects = ImportEffects(self.project, self._survey)
        self._use_cache = cache and not overlays
        self._parallel = parallel
        self._outcomes: dict[Job, Outcome] = {}

    @cached_property
    def jax_version(self) -> Version | None:
        return detection.jax_version(self.settings)

    def update(self, path: str, content: bytes | str | None) -> None:
        """Set a whole file's overlay. None drops it, and has the disk read again."""
        resolver = self.project.resolver
        self.project.update(path, content)
        moved = self.project.resolver is not resolver
        self._survey.forget(path, moved)
        self._effects.forget(path)
        self._use_cache = False
        self._outcomes = {
            job: outcome
            for job, outcome in self._outcomes.items()
            if path not in outcome.reads
            and not (
                moved
                and any(resolver.find(*p) != self.project.resolver.find(*p) for p in outcome.probes)
            )
        }

    def dependents(self, path: str) -> list[str]:
        """The project's files that import this one, however indirectly."""
        return self._survey.dependents([path])

    def lint(self, files: Sequence[str]) -> Report:
        """The faults in these files or reached from them, given all their callers."""
        with _collector_paused():
            cache = self._open_cache()
            report = cache.report(files) if cache else None
            if report is None:
                assumed = self._assumed()
                named = list(dict.fromkeys([*files, *assumed]))
                results = self._analyse([*named, *self._survey.dependents(named)], assumed, cache)
                report = merge(results, set(named), self.reports)._replace(files=len(files))
                report = self._with_fixes(report, results)
                if cache is not None:
                    cache.store(files, report, self._outcomes)
            return report

    def lint_module(self, path: str, *, fixes: bool = False) -> Report:
        """The faults that one module reaches, whoever else calls its functions."""
        with _collector_paused():
            results = self._analyse([path], self._assumed(), None)
            report = merge(results, {path}, self.reports)
            return self._with_fixes(report, results) if fixes else report

    def reports(self, finding: Finding) -> bool:
        """Whether the settings and the `noqa` comments let a finding through."""
        code = finding.code
        for span in {finding.span, *finding.anchors}:
            if not self.settings.reports(code, span.path):
                return False
            if b"noqa" in self.project.content(span.path).lower():
                source = self.project.try_source(span.path)
                if source is not None and noqa.suppressed(source, span, code):
                    return False
        return finding.span in finding.anchors or not self.settings.excludes(finding.span.path)

    def describe(self, path: str, row: int, column: int, cell: int | None = None) -> str | None:
        """Whether the name at a place is traced or static, and why, in Markdown."""
        from jaxlint.driver.hover import describe

        jobs = (self._job(module, {}) for module in self._nearest_first(path))
        with _collector_paused():
            return describe(
                self.project, jobs, self.jax_version, Span(path, row, column, row, column, cell)
            )

    def _nearest_first(self, path: str) -> Iterator[str]:
        yield path
        yield from sorted(
            self.dependents(path), key=lambda other: path not in self._survey.imports(other)
        )

    def _open_cache(self) -> Cache | None:
        if not self._use_cache:
            return None
        from jaxlint.driver.cache import Cache

        return Cache(self.project, self.jax_version)

    def _assumed(self) -> dict[str, tuple[str, ...]]:
        if not self.settings.assume_jit:
            return {}
        from jaxlint.driver.assumptions import locate

        return locate(self.project, self.settings.assume_jit)

    def _job(self, path: str, assumed: Mapping[str, tuple[str, ...]]) -> Job:
        reaches = path in assumed or self._survey.reaches_jax(path)
        words = self._survey.transformed_names(path) if reaches else ()
        return Job(path, reaches, tuple(words), assumed.get(path, ()))

    def _analyse(
        self,
        paths: Sequence[str],
        assumed: Mapping[str, tuple[str, ...]],
        cache: Cache | None,
        keep_trees: bool = False,
    ) -> dict[Job, ModuleResult]:
        jobs = [self._job(path, assumed) for path in paths]
        self._run(jobs, cache, keep_trees)
        jobs = [self._with_effects(job) for job in jobs]
        self._run(jobs, None, keep_trees=True)
        return {job: self._outcomes[job].result for job in jobs}

    def _with_effects(self, job: Job) -> Job:
        """The job again, with what other modules do that may clear its findings."""
        outcome = self._outcomes[job]
        codes = {claim.finding.code for claim in outcome.result.claims} - {"JAX001"}
        return (
            job._replace(effects=self._effects.on(job.path, outcome.reads, codes)) if codes else job
        )

    def _run(self, jobs: Sequence[Job], cache: Cache | None, keep_trees: bool) -> None:
        if cache is not None:
            self._outcomes |= cache.outcomes(jobs)
        missing = [job for job in jobs if job not in self._outcomes]
        if len(missing) > _MANY and not keep_trees:
            reaching = [job.path for job in jobs if job.reaches_jax]
            imported = set[str]().union(*map(self._survey.imports, reaching))
            self.project.passing = {job.path for job in missing} - imported
        outcomes = run_jobs(self.project, missing, self.jax_version, self._parallel)
        self.project.passing = set()
        self._outcomes.update(zip(missing, outcomes, strict=True))

    def _with_fixes(self, report: Report, results: Mapping[Job, ModuleResult]) -> Report:
        if all(finding.code == "JAX001" for finding in report.findings):
            return report
        from jaxlint.driver.repairs import Planner

        def callers(path: str) -> dict[Job, ModuleResult]:
            return self._analyse(
                [path, *self.dependents(path)], self._assumed(), None, keep_trees=True
            )

        return Planner(self.project, self.jax_version, results, callers).plan(report)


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
