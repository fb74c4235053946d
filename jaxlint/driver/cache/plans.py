"""What the schedule last derived from the whole index. Most edits leave that as it was."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from jaxlint.driver.cache.folder import Folder
from jaxlint.driver.cache.stamps import Stamps
from jaxlint.driver.cache.summaries import Summaries
from jaxlint.driver.report import Job
from jaxlint.driver.schedule import Plan, Schedule
from jaxlint.project.index.foreign import Effects, Patch
from jaxlint.project.project import Project


class Plans:
    def __init__(
        self, project: Project, folder: Folder, stamps: Stamps, summaries: Summaries
    ) -> None:
        self._project, self._folder = project, folder
        self._stamps, self._summaries = stamps, summaries
        # The files and the folders that the plan rests on.
        self.files: list[str] = []
        self.folders: list[str] = []
        # How many jobs the stored plan has, if it is up to date.
        self._stored = -1

    def resume(self, schedule: Schedule) -> None:
        entry, stamps = self._folder.load("plan"), self._stamps
        if not entry or entry["scope"] != self._scope(entry["folders"]):
            return
        files: list[str] = entry["files"]
        earlier, versions = {}, dict(zip(files, entry["versions"], strict=True))
        for path, version in versions.items():
            if version != stamps.of_file(path):
                if (old := self._summaries.as_it_was(path, version)) is None:
                    return
                earlier[path] = old
        effects = [
            Effects(tuple(Patch(*one) for one in patches), settings=tuple(map(tuple, settings)))
            for patches, settings in entry["effects"]
        ]
        plan = Plan(
            {
                files[place]: Job(files[place], reaches_jax, tuple(roots), (), effects[effect])
                for place, reaches_jax, roots, effect in entry["jobs"]
            },
            {files[place]: [files[other] for other in needs] for place, needs in entry["needs"]},
            entry["answers"],
            entry["rebinders"],
        )
        own = {path: versions[path] for path in self._project.files()}
        if schedule.resume(plan, earlier, partial(self._summaries.may_mention, own)):
            self.files, self.folders = files, entry["folders"]
            self._stored = -1 if earlier else len(plan.jobs)

    @property
    def is_current(self) -> bool:
        return self._stored >= 0

    def keep(self, plan: Plan, summarised: Iterable[str]) -> None:
        project, stamps = self._project, self._stamps
        needed = (path for needs in plan.needs.values() for path in needs)
        self.files = sorted({*self.files, *project.files(), *summarised, *needed})
        self.folders = folders = sorted({*self.folders, *project.resolver.listings})
        if len(plan.jobs) == self._stored:
            return
        place = {path: index for index, path in enumerate(self.files)}
        effects: dict[Effects, int] = {}
        jobs = [
            (place[path], job.reaches_jax, job.roots, effects.setdefault(job.effects, len(effects)))
            for path, job in plan.jobs.items()
        ]
        entry = {
            "scope": self._scope(folders),
            "folders": folders,
            "files": self.files,
            "versions": list(map(stamps.of_file, self.files)),
            "jobs": jobs,
            "effects": [(one.patches, one.settings) for one in effects],
            "needs": [(place[p], [place[n] for n in needs]) for p, needs in plan.needs.items()],
            "answers": plan.answers,
            "rebinders": plan.rebinders,
        }
        if stamps.still_hold(self.files):
            self._folder.save("plan", entry)
            self._stored = len(jobs)

    def _scope(self, folders: list[str]) -> str:
        return self._stamps.of(self._project.files(), (), [self._stamps.of_listings(folders)])
