"""Each module's result, and the results of the methods that they may reach.

Each is kept with the version of every file that it read, so that it can be carried over whatever
edits have been made since.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from jaxlint.driver.cache import rows
from jaxlint.driver.cache.folder import Folder
from jaxlint.driver.cache.log import Log
from jaxlint.driver.cache.stamps import Stamps
from jaxlint.driver.cache.summaries import Summaries
from jaxlint.driver.carrying import Carrier
from jaxlint.driver.dispatches import Followed
from jaxlint.driver.jobs import Analyser, Outcome
from jaxlint.driver.report import Job
from jaxlint.project.index.edits import edit_between
from jaxlint.project.project import Probe

# The log is written afresh when it has this many lines for each file of the project.
_LINES_PER_FILE = 3
# A result that had to be carried over the edits of more files than this is stored again.
_MOST_EDITS = 3


class Modules:
    """It stands for one state of the project."""

    def __init__(
        self, folder: Folder, stamps: Stamps, summaries: Summaries, analyser: Analyser
    ) -> None:
        self._folder, self._stamps, self._summaries = folder, stamps, summaries
        self._analyser = analyser
        self._log = Log(folder, "modules")
        self._logged: dict[Job, Outcome] = {}
        self._followed = Followed({})
        self._carrier = cache(self._find_carrier)

    def recall(self, jobs: Sequence[Job]) -> dict[Job, Outcome]:
        """The results that still hold, of these jobs."""
        found = {}
        for job in jobs:
            if (entry := self._log.get(_key(job))) is None:
                continue
            stamp, versions, (result, reads, probes, *rest) = entry
            carriers = self._carriers(reads, versions)
            if carriers is None or stamp != self._stamp(probes, job):
                continue
            outcome: Outcome | None
            outcome = Outcome(rows.module_result(result), reads, list(map(tuple, probes)), *rest)
            for path in sorted(carriers, key=job.path.__eq__):
                outcome = outcome and carriers[path].outcome(outcome, job, self._analyser)
            if outcome is not None:
                found[job] = outcome
                if len(carriers) <= _MOST_EDITS and job.path not in carriers:
                    self._logged[job] = outcome
        return found

    def keep(self, outcomes: Mapping[Job, Outcome], files: Sequence[str]) -> None:
        fresh = {
            job: outcome
            for job, outcome in outcomes.items()
            if self._logged.get(job) is not outcome and not outcome.result.failures
        }
        if fresh and self._stamps.still_hold(set[str]().union(*(o.reads for o in fresh.values()))):
            self._logged.update(fresh)
            news = {_key(job): self._entry(one, job, one) for job, one in fresh.items()}
            live = (f"{is_second:d}{path}" for path in files for is_second in (False, True))
            self._log.put(news, live, _LINES_PER_FILE * len(files))

    def recall_methods(self) -> Followed:
        if not (entry := self._folder.load("methods")):
            return Followed({})
        stamp, versions, (methods, reads, probes, *rest) = entry
        carriers = self._carriers(reads, versions)
        if carriers is None or stamp != self._stamp(probes, None):
            return Followed({})
        followed: Followed | None
        followed = Followed(rows.methods(methods), reads, list(map(tuple, probes)), *rest)
        for carrier in carriers.values():
            followed = followed and carrier.methods(followed)
        if followed and len(carriers) <= _MOST_EDITS:
            self._followed = followed
        return followed or Followed({})

    def keep_methods(self, followed: Followed) -> None:
        methods, *rest = followed
        is_whole = not any(method.failure for method in followed.methods.values())
        is_news = methods and followed is not self._followed
        if is_news and is_whole and self._stamps.still_hold(followed.reads):
            self._followed = followed
            content = rows.of_methods(followed.methods), *rest
            self._folder.save("methods", self._entry(followed, None, content))

    def _entry(self, grounds: Outcome | Followed, job: Job | None, content: object) -> Any:
        versions = list(map(self._stamps.of_file, grounds.reads))
        return self._stamp(grounds.probes, job), versions, content

    def _stamp(self, probes: Iterable[Probe], job: Job | None) -> str:
        return self._stamps.of((), probes, [job, self._analyser.version])

    def _carriers(self, reads: list[str], versions: list[str]) -> dict[str, Carrier] | None:
        """One for each of these files that has been edited; None if some edit is not confined."""
        carriers = {}
        for path, version in zip(reads, versions, strict=True):
            if version != self._stamps.of_file(path):
                if (carrier := self._carrier(path, version)) is None:
                    return None
                carriers[path] = carrier
        return carriers

    def _find_carrier(self, path: str, version: str) -> Carrier | None:
        old = self._summaries.as_it_was(path, version)
        edit = old and edit_between(path, old, self._analyser.index.graph.summary(path))
        return Carrier(edit) if edit else None


def _key(job: Job) -> str:
    """A module has a second result if it was analysed again for what may excuse its faults."""
    effects = job.effects
    is_second = effects.registrations or effects.registered_later or effects.conditional_imports
    return f"{bool(is_second):d}{job.path}"
