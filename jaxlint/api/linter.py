"""Analyses modules, merges what they found, and plans the fixes."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from jaxlint.api.jobs import Outcome, run_jobs
from jaxlint.api.report import Job, ModuleResult, Report, Transformed
from jaxlint.config import Settings, Version
from jaxlint.diagnostics import Finding, Span
from jaxlint.project import environment, noqa
from jaxlint.project.project import Project
from jaxlint.project.survey import Survey

if TYPE_CHECKING:
    from jaxlint.api.cache import Cache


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
        self._use_cache = cache and not overlays
        self._parallel = parallel
        self._outcomes: dict[Job, Outcome] = {}

    @cached_property
    def jax_version(self) -> Version | None:
        return environment.jax_version(self.settings)

    def update(self, path: str, content: bytes | str | None) -> None:
        """Set a whole file's overlay. None drops it, and has the disk read again."""
        resolver = self.project.resolver
        self.project.update(path, content)
        moved = self.project.resolver is not resolver
        self._survey.forget(path, moved)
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
                report = self._merge(results, set(named))._replace(files=len(files))
                report = self._with_fixes(report, results)
                if cache is not None:
                    cache.store(files, report, self._outcomes)
            return report

    def lint_module(self, path: str, *, fixes: bool = False) -> Report:
        """The faults that one module reaches, whoever else calls its functions."""
        with _collector_paused():
            results = self._analyse([path], self._assumed(), None)
            report = self._merge(results, {path})
            return self._with_fixes(report, results) if fixes else report

    def describe(self, path: str, row: int, column: int, cell: int | None = None) -> str | None:
        """Whether the name at a place is traced or static, and why, in Markdown."""
        from jaxlint.api.hover import describe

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
        from jaxlint.api.cache import Cache

        return Cache(self.project, self.jax_version)

    def _assumed(self) -> dict[str, tuple[str, ...]]:
        if not self.settings.assume_jit:
            return {}
        from jaxlint.api.assumptions import locate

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
        return {job: self._outcomes[job].result for job in jobs}

    def _merge(self, results: Mapping[Job, ModuleResult], named: set[str]) -> Report:
        """Let observed calls replace assumed ones, and make one finding of each fault."""
        called = set[str]().union(*(result.called for result in results.values()))
        merged: dict[tuple[str, Span], Finding] = {}
        for job, result in sorted(results.items()):
            for finding, premise in result.claims:
                wanted = job.path in named or finding.span.path in named
                if wanted and premise not in called and self._is_reported(finding):
                    old = merged.get((finding.code, finding.span), finding)
                    best = finding if finding.severity < old.severity else old
                    anchors = tuple(sorted({*old.anchors, *finding.anchors}, key=_place))
                    merged[finding.code, finding.span] = best._replace(anchors=anchors)
        transformed: dict[tuple[Span, Span], Transformed] = {}
        for job, result in results.items():
            for entry in result.transformed:
                if not named.isdisjoint((job.path, entry.definition.path, entry.wrap.path)):
                    known = transformed.get((entry.definition, entry.wrap), entry)
                    entries = tuple(sorted({*known.entries, *entry.entries}))
                    transformed[entry.definition, entry.wrap] = entry._replace(entries=entries)
        own = [result for job, result in results.items() if job.path in named]
        return Report(
            sorted(merged.values(), key=lambda finding: (_place(finding.span), finding.code)),
            len(named),
            sorted(
                transformed.values(),
                key=lambda entry: (_place(entry.definition), _place(entry.wrap)),
            ),
            [note for result in own for note in result.exhausted],
            sorted(
                {note for result in own for note in result.unfollowed},
                key=lambda note: _place(note.span),
            ),
            [note for result in results.values() for note in result.failures],
        )

    def _is_reported(self, finding: Finding) -> bool:
        code = finding.code
        for span in {finding.span, *finding.anchors}:
            if not self.settings.reports(code, span.path):
                return False
            if b"noqa" in self.project.content(span.path).lower():
                source = self.project.try_source(span.path)
                if source is not None and noqa.suppressed(source, span, code):
                    return False
        return finding.span in finding.anchors or not self.settings.excludes(finding.span.path)

    def _with_fixes(self, report: Report, results: Mapping[Job, ModuleResult]) -> Report:
        if all(finding.code == "JAX001" for finding in report.findings):
            return report
        from jaxlint.api.repairs import Planner

        def callers(path: str) -> dict[Job, ModuleResult]:
            return self._analyse(
                [path, *self.dependents(path)], self._assumed(), None, keep_trees=True
            )

        return Planner(self.project, self.jax_version, results, callers).plan(report)


def _place(span: Span) -> tuple[object, ...]:
    return span.path, span.cell or 0, span.row, span.column, span.end_row, span.end_column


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
