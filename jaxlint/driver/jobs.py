"""Runs the analyses of many modules, on several cores where that pays."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from jaxlint.config import Version
from jaxlint.diagnostics import Finding, Note, Span
from jaxlint.driver.garbage import collect_young
from jaxlint.driver.report import Claim, Job, ModuleResult, Progress
from jaxlint.project.files.reading import SourceError
from jaxlint.project.index.index import Index
from jaxlint.project.project import Probe, paths_and_names
from jaxlint.stack import RECURSION_LIMIT, on_a_fresh_stack

if TYPE_CHECKING:
    from jaxlint.driver.flows import Flows
    from jaxlint.project.index.edits import Edit

# Below this much code for each, more processes cost more than they save.
_BYTES_PER_WORKER, _BYTES_PER_ROOT = 60_000, 3_000
_MAX_WORKERS = 8
# How many of the first modules a worker takes one at a time, and how many at once after those.
_ALONE_PER_WORKER, _BATCH = 8, 4


class Outcome(NamedTuple):
    """A module's result, with every file read and every import looked for on the way to it."""

    result: ModuleResult
    reads: list[str]
    probes: list[Probe]
    # What it used within those files, as `consulted` spells that.
    names: list[str]
    # What the index said of those names.
    answers: str


class Analyser:
    """Analyses modules of one state of the project, and shares between them what it can."""

    def __init__(self, index: Index, version: Version | None) -> None:
        self.index, self.version = index, version

    def __getstate__(self) -> dict[str, object]:
        return {"index": self.index, "version": self.version}

    @cached_property
    def _flows(self) -> Flows:
        from jaxlint.driver.flows import Flows

        return Flows(self.index)

    def result(self, job: Job) -> ModuleResult:
        from jaxlint.driver import findings
        from jaxlint.driver.analysis import Analysis

        analysis = Analysis(self.index, job, self.version)
        result = on_a_fresh_stack(analysis.result, RECURSION_LIMIT)
        analysis.close()
        project = self.index.graph.project
        for fault in findings.faults(project, self._flows.events(job.path)):
            anchor = findings.anchor_of(project, fault.event, fault.span, job.path)
            result.claims.append(Claim(findings.finding_of(project, fault, anchor), ""))
        return result

    def is_text_clean(self, edit: Edit) -> bool:
        """Whether the checks that need no root have nothing to say of what an edit brought."""
        from jaxlint.models.releases.suspects import suspect_rows

        source = self.index.graph.project.source(edit.path)
        is_suspect = source.errors or not edit.fresh_rows.isdisjoint(suspect_rows(source.text))
        return not (is_suspect or self._flows.events(edit.path, edit))


def run_job(analyser: Analyser, job: Job) -> Outcome:
    project = analyser.index.graph.project
    reads, probes = set[str](), set[Probe]()
    result = ModuleResult([], [], [], [], [], [], [], [], [])
    errors: list[SourceError] = []
    try:
        with project.logging(reads, probes):
            errors = project.source(job.path).errors
            if job.reaches_jax:
                result = analyser.result(job)
    except SourceError as error:
        errors = [error]
    except Exception as error:
        result.failures.append(Note(Span(job.path, 1, 1, 1, 1), f"{type(error).__name__}: {error}"))
    for unread in errors:
        finding = Finding("JAX001", "error", unread.message, unread.span, anchors=(unread.span,))
        result.claims.append(Claim(finding, ""))
    collect_young()
    paths, names = paths_and_names(reads)
    return Outcome(result, paths, sorted(probes), names, analyser.index.answers_to(names))


def rechecked(analyser: Analyser, edit: Edit, old: Outcome) -> Outcome | None:
    """The outcome after an edit that no root can reach, if the new text shows nothing either."""
    index, reads, probes = analyser.index, set[str](), set(old.probes)
    if old.answers != index.answers_to(old.names):
        return None
    # The analysis that follows meets the same bug, and reports it.
    with index.graph.project.logging(reads, probes), suppress(Exception):
        if analyser.is_text_clean(edit):
            paths, names = paths_and_names(reads)
            paths, names = sorted({*paths, *old.reads}), sorted({*names, *old.names})
            return Outcome(old.result, paths, sorted(probes), names, index.answers_to(names))
    return None


def run_jobs(
    analyser: Analyser,
    jobs: Sequence[Job],
    parallel: bool,
    progress: Progress,
    follow_up: Callable[[ModuleResult], None],
) -> list[Outcome]:
    """`follow_up` gets each result in this process, while any others go on with the next."""
    project, worth = analyser.index.graph.project, [job for job in jobs if job.reaches_jax]
    # A root's work lies mostly in other files.
    sizes = (len(project.content(job.path)) + _BYTES_PER_ROOT * len(job.roots) for job in worth)
    size = sum(sizes) if parallel else 0
    workers = min(_cores(), _MAX_WORKERS, size // _BYTES_PER_WORKER, len(jobs))
    done: dict[Job, Outcome] = {}

    def deliver(outcomes: dict[Job, Outcome]) -> None:
        done.update(outcomes)
        progress("Analysing modules", len(done), len(jobs))
        for outcome in outcomes.values():
            follow_up(outcome.result)

    if jobs:
        deliver({})
    if workers > 1:
        _shared_out(analyser, jobs, workers, deliver)
    # Whatever a process did not deliver, because it could not start or it died, is done here.
    for job in jobs:
        if job not in done:
            deliver(_run_batch(analyser, [job]))
    return [done[job] for job in jobs]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _shared_out(
    analyser: Analyser,
    jobs: Sequence[Job],
    workers: int,
    deliver: Callable[[dict[Job, Outcome]], None],
) -> None:
    """Those that may take longest go first, so that the workers end together."""
    # Forked workers then need not load these each, nor work out the answers.
    import jaxlint.driver.analysis
    import jaxlint.driver.flows  # noqa: F401
    from jaxlint.driver.processes import map_in_pool

    analyser.index.answers_to(())
    content = analyser.index.graph.project.content
    ranked = sorted(jobs, key=lambda job: (-len(job.roots), -len(content(job.path))))
    alone = workers * _ALONE_PER_WORKER
    batches = [[job] for job in ranked[:alone]]
    batches += (ranked[start : start + _BATCH] for start in range(alone, len(jobs), _BATCH))
    map_in_pool(partial(_run_batch, analyser), batches, workers, deliver)


def _run_batch(analyser: Analyser, jobs: Sequence[Job]) -> dict[Job, Outcome]:
    return {job: run_job(analyser, job) for job in jobs}
