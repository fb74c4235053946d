"""Runs the analyses of many modules, on several cores where that pays."""

from __future__ import annotations

import gc
import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from jaxlint.config import Version
from jaxlint.diagnostics import Finding, Note, Span
from jaxlint.driver.report import Claim, Job, ModuleResult
from jaxlint.project.files.reading import SourceError
from jaxlint.project.project import Probe, Project

# Below this much code for each, more processes cost more than they save.
_BYTES_PER_WORKER = 60_000
_MAX_WORKERS = 8
_BATCHES_PER_WORKER = 8


class Outcome(NamedTuple):
    """A module's result, with every file read and every import looked for on the way to it."""

    result: ModuleResult
    reads: list[str]
    probes: list[Probe]


def run_job(project: Project, job: Job, version: Version | None) -> Outcome:
    outer = project.reads, project.probes
    reads, probes = project.reads, project.probes = set[str](), set[Probe]()
    result = ModuleResult([], [], [], [], [], [], [])
    try:
        if job.reaches_jax:
            from jaxlint.driver.analysis import Analysis

            analysis = Analysis(project, job, version)
            result = analysis.result()
            analysis.close()
        else:
            project.check_syntax(job.path)
        if job.path in project.passing and not result.claims:
            project.release(job.path)
    except SourceError as error:
        finding = Finding("JAX001", "error", error.message, error.span, anchors=(error.span,))
        result.claims.append(Claim(finding, ""))
    except Exception as error:
        result.failures.append(Note(Span(job.path, 1, 1, 1, 1), f"{type(error).__name__}: {error}"))
    finally:
        project.reads, project.probes = outer
    if job.reaches_jax and not gc.isenabled():
        # An analysis leaves cycles behind.
        gc.collect(0)
    return Outcome(result, sorted(reads), sorted(probes))


def run_jobs(
    project: Project, jobs: Sequence[Job], version: Version | None, parallel: bool
) -> list[Outcome]:
    size = sum(len(project.content(job.path)) for job in jobs) if parallel else 0
    workers = min(_cores(), _MAX_WORKERS, size // _BYTES_PER_WORKER, len(jobs))
    # Trees are many objects and hold no cycles. Hiding them from the collector saves 7% of the
    # time, but affects the whole process, so it is done only where we may start others too.
    project.after_parse = gc.freeze if parallel else None
    try:
        done = _shared_out(project, jobs, version, workers) if workers > 1 else []
        # Whatever a process did not deliver, because it could not start or it died, is done here.
        return done + _run_batch(project, version, jobs[len(done) :])
    finally:
        project.after_parse = None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _shared_out(
    project: Project, jobs: Sequence[Job], version: Version | None, workers: int
) -> list[Outcome]:
    """Neighbours import the same files, so a worker takes a stretch of them at a time."""
    import jaxlint.driver.analysis  # noqa: F401  Forked workers then need not load it each.
    from jaxlint.driver.processes import map_in_pool

    size = -(-len(jobs) // (workers * _BATCHES_PER_WORKER))
    batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    done = map_in_pool(partial(_run_batch, project, version), batches, workers)
    return [outcome for batch in done for outcome in batch]


def _run_batch(project: Project, version: Version | None, jobs: Sequence[Job]) -> list[Outcome]:
    return [run_job(project, job, version) for job in jobs]
