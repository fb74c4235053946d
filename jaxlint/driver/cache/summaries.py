"""The summaries of the project's files, and of recent versions, which tell what an edit did."""

from __future__ import annotations

import json
from collections.abc import Mapping

from jaxlint.driver.cache.folder import Folder
from jaxlint.driver.cache.log import Log
from jaxlint.driver.cache.stamps import Stamps
from jaxlint.project.index import summary
from jaxlint.project.index.summary import Summary

# Earlier versions are dropped when there are this many more of them than there are files.
_SPARE_VERSIONS = 100


class Summaries:
    def __init__(self, folder: Folder, stamps: Stamps) -> None:
        self._folder, self._stamps = folder, stamps
        self._log = Log(folder, "index")
        self._logged: set[str] = set()

    def recall(self, path: str) -> Summary | None:
        found = self.as_it_was(path, self._stamps.of_file(path))
        if found is not None:
            self._logged.add(path)
        return found

    def as_it_was(self, path: str, version: str) -> Summary | None:
        row = self._log.get(version + path)
        return None if row is None else summary.from_json(row)

    def may_mention(self, versions: Mapping[str, str], name: str) -> bool:
        """Whether any of these files may then have defined, imported or referred to a name."""
        if not all(self._log.has(version + path) for path, version in versions.items()):
            return True
        word, content = json.dumps(name)[1:-1].encode(), self._log.content
        return word in content and any(
            before + word + after in content for before in (b'"', b".") for after in (b'"', b".")
        )

    def keep(self, summaries: Mapping[str, Summary], files: list[str]) -> None:
        stamps, fresh = self._stamps, summaries.keys() - self._logged
        if fresh and stamps.still_hold(fresh):
            self._logged |= fresh
            news = {stamps.of_file(path) + path: summaries[path] for path in sorted(fresh)}
            paths = {*files, *summaries}
            live = (stamps.of_file(path) + path for path in paths)
            self._log.put(news, live, 2 * len(paths) + _SPARE_VERSIONS)
            stamps.save()
            self._folder.prune()
