"""Makes one report of what the modules found, each by itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from jaxlint.diagnostics import Finding, Place, Span
from jaxlint.driver.report import Job, ModuleResult, Report, Transformed


def merge(
    results: Mapping[Job, ModuleResult], named: set[str], is_reported: Callable[[Finding], bool]
) -> Report:
    """`named` are the files that were asked about. The others are there as their callers."""
    own = [result for job, result in results.items() if job.path in named]
    unfollowed = {
        note
        for job, result in results.items()
        for note in result.unfollowed
        if job.path in named or note.span.path in named
    }
    return Report(
        _findings(results, named, is_reported),
        len(named),
        _transformed(results, named),
        [note for result in own for note in result.exhausted],
        sorted(unfollowed, key=lambda note: _extent(note.span)),
        [note for result in results.values() for note in result.failures],
        sorted({key for result in results.values() for key in result.traced}),
        sorted({key for result in results.values() for key in result.perhaps_traced}),
    )


def called_in(results: Iterable[ModuleResult]) -> set[str]:
    """The premises that a real call has made void."""
    return set[str]().union(*(result.called for result in results))


def _findings(
    results: Mapping[Job, ModuleResult], named: set[str], is_reported: Callable[[Finding], bool]
) -> list[Finding]:
    """Let observed calls replace assumed ones, and make one finding of each fault."""
    called = called_in(results.values())
    merged: dict[tuple[str, Span], Finding] = {}
    for job, result in sorted(results.items()):
        for finding, premise in result.claims:
            way = (job.path, finding.span.path, *(note.span.path for note in finding.trace))
            wanted = not named.isdisjoint(way)
            if wanted and premise not in called and is_reported(finding):
                old = merged.get((finding.code, finding.span), finding)
                best = finding if finding.severity < old.severity else old
                anchors = tuple(sorted({*old.anchors, *finding.anchors}, key=_extent))
                merged[finding.code, finding.span] = best._replace(anchors=anchors)
    return sorted(merged.values(), key=lambda finding: (_extent(finding.span), finding.code))


def _transformed(results: Mapping[Job, ModuleResult], named: set[str]) -> list[Transformed]:
    merged: dict[tuple[Span, Span], Transformed] = {}
    for job, result in results.items():
        for entry in result.transformed:
            if not named.isdisjoint((job.path, entry.definition.path, entry.wrap.path)):
                known = merged.get((entry.definition, entry.wrap), entry)
                entries = tuple(sorted({*known.entries, *entry.entries}))
                merged[entry.definition, entry.wrap] = entry._replace(entries=entries)
    return sorted(merged.values(), key=lambda one: (_extent(one.definition), _extent(one.wrap)))


def _extent(span: Span) -> tuple[Place, Place]:
    return span.start, span.end
