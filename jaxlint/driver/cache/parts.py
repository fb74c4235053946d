"""The parts of one project's cache. A run that recalls its whole report loads only the first."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from jaxlint.driver.cache.folder import Folder
from jaxlint.driver.cache.reports import Reports
from jaxlint.driver.cache.stamps import Stamps
from jaxlint.project.project import Project

if TYPE_CHECKING:
    from jaxlint.driver.cache.modules import Modules
    from jaxlint.driver.cache.plans import Plans
    from jaxlint.driver.cache.summaries import Summaries
    from jaxlint.driver.jobs import Analyser


class Cache:
    def __init__(self, project: Project, since: int) -> None:
        """The project has read nothing before the time `since`, in nanoseconds."""
        self._project = project
        self.folder = Folder(project.settings)
        self._stamps = Stamps(project, self.folder, since)
        self.reports = Reports(project, self.folder, self._stamps)

    @cached_property
    def summaries(self) -> Summaries:
        from jaxlint.driver.cache.summaries import Summaries

        return Summaries(self.folder, self._stamps)

    @cached_property
    def plans(self) -> Plans:
        from jaxlint.driver.cache.plans import Plans

        return Plans(self._project, self.folder, self._stamps, self.summaries)

    def modules(self, analyser: Analyser) -> Modules:
        from jaxlint.driver.cache.modules import Modules

        return Modules(self.folder, self._stamps, self.summaries, analyser)
