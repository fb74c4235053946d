"""Digests of the project's files. One whose times and size are as they were is not read for it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from jaxlint.config import PROJECT_MARKERS
from jaxlint.driver.cache.folder import Folder
from jaxlint.project.digests import digest
from jaxlint.project.project import Probe, Project

_SECOND = 1_000_000_000


class Stamps:
    def __init__(self, project: Project, folder: Folder, since: int) -> None:
        self._project, self._folder, self._since = project, folder, since
        self._known = folder.load("digests")
        self._has_news = False
        self._digests: dict[str, str] = {}
        # The status of each file that was taken on trust.
        self._unread: dict[str, list[int] | None] = {}

    def of(self, digests: Iterable[str], probes: Iterable[Probe], *more: Sequence[object]) -> str:
        find = self._project.resolver.find
        parts = list(digests)
        parts += [find(folder, name, level) or "" for folder, name, level in probes]
        parts += [repr(list(sequence)) for sequence in more]
        return digest("\0".join(parts))

    def of_file(self, path: str) -> str:
        if path not in self._digests:
            status = self._status(path)
            then, found = self._known.get(path, (None, ""))
            if status and status == then:
                self._unread[path] = status
            else:
                found = digest(self._project.fingerprint(path))
                if status and status == self._status(path):
                    self._known[path], self._has_news = (status, found), True
            self._digests[path] = found
        return self._digests[path]

    def of_listings(self, folders: Iterable[str]) -> str:
        """Imports lead where they did if the folders are as they were, which is sooner told."""
        listing = self._project.resolver.listing
        return self.of((_bearing_on_imports(listing(folder)) for folder in folders), ())

    def still_hold(self, paths: Iterable[str]) -> bool:
        """False if the analysis may have read something else than was taken on trust."""
        return all(self._status(p) == self._unread[p] for p in self._unread.keys() & paths)

    def save(self) -> None:
        if self._has_news:
            self._has_news = False
            live = self._known.keys() & {*self._digests, *self._project.files()}
            kept = {path: self._known[path] for path in live}
            self._folder.save("digests", kept)

    def _status(self, path: str) -> list[int] | None:
        """None, if it was changed so lately that another change might leave the same times."""
        try:
            status = os.stat(path)
        except OSError:
            return None
        changed = max(status.st_mtime_ns, status.st_ctime_ns)
        tick = _SECOND // 10 if status.st_mtime_ns % _SECOND else 2 * _SECOND
        if changed + tick > self._since:
            return None
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _bearing_on_imports(names: frozenset[str]) -> str:
    """A program's logs and caches come and go."""
    kept = (n for n in names if n.removesuffix(".py").isidentifier() or n in PROJECT_MARKERS)
    return "/".join(sorted({*kept, "__pycache__"})) if names else ""
