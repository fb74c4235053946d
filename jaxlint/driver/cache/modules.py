"""Each file's summary, each module's result, and the results of the methods that they may reach.

The modules' results are lines of a log, in which the last for a module counts. So a run reads only
those that it needs, writes only what is new, and can share the log with others, as flake8's do.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property

from jaxlint.config import Version
from jaxlint.driver.cache import rows
from jaxlint.driver.cache.folder import DIGEST_LENGTH, Folder, digest
from jaxlint.driver.cache.stamps import Stamps
from jaxlint.driver.carrying import carried, carried_methods, confined_edit
from jaxlint.driver.dispatches import Followed
from jaxlint.driver.jobs import Outcome
from jaxlint.driver.report import Job
from jaxlint.project.index import summary
from jaxlint.project.index.imports import ImportGraph
from jaxlint.project.index.index import Index
from jaxlint.project.index.summary import Summary
from jaxlint.project.project import Probe

# The log is written afresh when it has this many lines for each file of the project.
_LINES_PER_FILE = 3


class Modules:
    def __init__(self, folder: Folder, stamps: Stamps, version: Version | None) -> None:
        self._folder, self._stamps, self._version = folder, stamps, version
        self.summaries: dict[str, Summary] = {}
        # The files that have changed since the last run, each with its digest and summary then.
        self._earlier: dict[str, tuple[str, Summary]] = {}
        for path, (then, row) in folder.load("index").items():
            if then == stamps.of_file(path):
                self.summaries[path] = summary.from_json(row)
            else:
                self._earlier[path] = then, summary.from_json(row)
        self._logged: dict[Job, Outcome] = {}
        self._length = 0
        self._followed = Followed({})

    def recall(self, jobs: Sequence[Job], graph: ImportGraph) -> dict[Job, Outcome]:
        """The results that still hold, of these jobs."""
        earlier = self._earlier
        edit_of = cache(lambda path: confined_edit(earlier[path][1], graph.summary(path)))
        found = {}
        for job in jobs:
            entry = self._folder.opened(self._lines.get(self._slot(job), b""))
            if entry is None or job.path in earlier:
                continue
            stamp, (result, reads, probes, *rest) = entry
            if stamp != self._stamp(map(self._digest_then, reads), probes, job):
                continue
            outcome: Outcome | None
            outcome = Outcome(rows.module_result(result), reads, list(map(tuple, probes)), *rest)
            edited = earlier.keys() & reads
            for path in edited:
                outcome = outcome and carried(outcome, path, edit_of(path))
            if outcome is not None:
                found[job] = outcome
                if not edited:
                    self._logged[job] = outcome
        return found

    def recall_methods(self, index: Index) -> Followed:
        """They share what they have evaluated, so they hold together or not at all."""
        entry = self._folder.load("methods")
        then = map(self._digest_then, entry.get("reads", ()))
        if not entry or entry["stamp"] != self._stamp(then, entry["probes"], index.structure):
            return Followed({})
        probes = list(map(tuple, entry["probes"]))
        self._followed = Followed(
            rows.methods(entry["methods"]), entry["reads"], probes, entry["names"], entry["answers"]
        )
        followed: Followed | None = self._followed
        for path in self._earlier.keys() & entry["reads"]:
            edit = confined_edit(self._earlier[path][1], index.graph.summary(path))
            followed = followed and carried_methods(followed, path, edit)
            self._followed = Followed({})
        return followed or Followed({})

    def keep_methods(self, followed: Followed, index: Index) -> None:
        methods, reads, probes, *_ = followed
        stamps = self._stamps
        is_whole = not any(method.failure for method in methods.values())
        if methods and followed is not self._followed and is_whole and stamps.still_hold(reads):
            self._followed = followed
            stamp = self._stamp(map(stamps.of_file, reads), probes, index.structure)
            news = {"stamp": stamp, "methods": rows.of_methods(methods)}
            self._folder.save("methods", followed._asdict() | news)

    def keep(self, outcomes: Mapping[Job, Outcome], summaries: Mapping[str, Summary]) -> None:
        folder, stamps, news = self._folder, self._stamps, {}
        fresh = {
            job: outcome
            for job, outcome in outcomes.items()
            if self._logged.get(job) is not outcome and not outcome.result.failures
        }
        unsummarised = summaries.keys() - self.summaries.keys()
        if not stamps.still_hold(unsummarised.union(*(one.reads for one in fresh.values()))):
            return
        for job, outcome in fresh.items():
            stamp = self._stamp(map(stamps.of_file, outcome.reads), outcome.probes, job)
            news[self._slot(job)] = folder.sealed((stamp, outcome))
        self._logged.update(fresh)
        self._lines.update(news)
        self._length += len(news)
        if self._length > _LINES_PER_FILE * len(summaries):
            slots = (self._slot_of(path, again) for path in summaries for again in (False, True))
            live = [slot + self._lines[slot] for slot in slots if slot in self._lines]
            folder.write("modules", b"\n".join(live))
            self._length = len(live)
        elif news:
            folder.append("modules", (slot + line for slot, line in news.items()))
        if unsummarised:
            self.summaries = dict(summaries)
            folder.save("index", {p: (stamps.of_file(p), one) for p, one in summaries.items()})
            stamps.save()
            folder.prune()

    @cached_property
    def _lines(self) -> dict[bytes, bytes]:
        lines = self._folder.read("modules").split(b"\n")
        self._length += len(lines)
        return {line[:DIGEST_LENGTH]: line[DIGEST_LENGTH:] for line in lines}

    def _stamp(self, digests: Iterable[str], probes: Iterable[Probe], task: object) -> str:
        return self._stamps.of(digests, probes, [task, self._version])

    def _digest_then(self, path: str) -> str:
        return self._earlier[path][0] if path in self._earlier else self._stamps.of_file(path)

    def _slot(self, job: Job) -> bytes:
        """A module has a second result if it was analysed again for what may excuse its faults."""
        effects = job.effects
        is_second = effects.registrations or effects.registered_later or effects.conditional_imports
        return self._slot_of(job.path, bool(is_second))

    def _slot_of(self, path: str, is_second: bool) -> bytes:
        return digest(f"{self._folder.context}{is_second:d}{path}").encode()
