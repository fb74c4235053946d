"""The last run's whole report, which stands if nothing at all has changed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from jaxlint.driver.cache import rows
from jaxlint.driver.cache.folder import Folder
from jaxlint.driver.cache.stamps import Stamps
from jaxlint.driver.report import Report
from jaxlint.project.project import Project, paths_and_names

if TYPE_CHECKING:
    from jaxlint.driver.cache.plans import Plans
    from jaxlint.driver.jobs import Outcome


class Reports:
    def __init__(self, project: Project, folder: Folder, stamps: Stamps) -> None:
        self._project, self._folder, self._stamps = project, folder, stamps

    def recall(self, files: Sequence[str]) -> Report | None:
        entry, stamps, project = self._folder.load("report"), self._stamps, self._project
        if not entry or entry["files"] != self._scope(files):
            return None
        if entry["stamp"] != stamps.of(map(stamps.of_file, entry["reads"]), ()):
            return None
        if entry["listings"] != stamps.of_listings(entry["folders"]):
            return None
        if entry["x64"] is not None and entry["x64"] != self._notes_enable_x64():
            return None
        stamps.save()
        self._folder.mark_as_used()
        project.lines = {(path, row, cell): text for path, row, cell, text in entry["lines"]}
        return rows.report(entry["report"])

    def keep(
        self,
        files: Sequence[str],
        report: Report,
        outcomes: Iterable[Outcome],
        reads: Iterable[str],
        plans: Plans,
    ) -> None:
        project, stamps = self._project, self._stamps
        reads, codes = {*reads, *project.reads, *plans.files}, set[str]()
        for outcome in outcomes:
            reads.update(outcome.reads)
            codes.update(claim.finding.code for claim in outcome.result.claims)
        listed = paths_and_names(reads)[0]
        spans = {s for f in report.findings for s in (f.span, *(n.span for n in f.trace))}
        folders = sorted({*plans.folders, *project.resolver.listings})
        entry = {
            "files": self._scope(files),
            "stamp": stamps.of(map(stamps.of_file, listed), ()),
            "folders": folders,
            "listings": stamps.of_listings(folders),
            "reads": listed,
            "x64": self._notes_enable_x64() if "JAX509" in codes else None,
            "lines": [(span.path, span.row, span.cell, project.line(span)) for span in spans],
            "report": report,
        }
        if not report.failures and stamps.still_hold(listed):
            self._folder.save("report", entry)
        stamps.save()

    def _scope(self, files: Sequence[str]) -> str:
        return self._stamps.of(files, (), self._project.files(), [self._folder.grounds])

    def _notes_enable_x64(self) -> bool:
        from jaxlint.project.environment.precision import enables_x64

        return enables_x64(self._project.settings.root, ())
