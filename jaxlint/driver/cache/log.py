"""A file of entries, a line each, in which the last for a key counts.

So a run parses only those that it needs, writes only what is new, and can share the file with
other processes, as flake8's do.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from jaxlint.driver.cache.folder import Folder
from jaxlint.project.digests import DIGEST_LENGTH, digest


class Log:
    def __init__(self, folder: Folder, kind: str) -> None:
        self._folder, self._kind = folder, kind
        self._length = 0

    @cached_property
    def content(self) -> bytes:
        """As it was first read."""
        return self._folder.read(self._kind)

    def has(self, key: str) -> bool:
        return self._slot(key) in self._lines

    def get(self, key: str) -> Any:
        slot = self._slot(key)
        return self._folder.opened(self._lines.get(slot, b""), slot)

    def put(self, entries: Mapping[str, object], live: Iterable[str], limit: int) -> None:
        """Past `limit` lines, all but the `live` keys' are dropped."""
        folder, lines, news = self._folder, self._lines, []
        for key, entry in entries.items():
            slot = self._slot(key)
            lines[slot] = folder.sealed(entry, slot)
            news.append(slot + lines[slot])
        self._length += len(news)
        if self._length > limit:
            kept = [slot + lines[slot] for slot in map(self._slot, live) if slot in lines]
            folder.write(self._kind, b"\n".join(kept))
            self._length = len(kept)
        elif news:
            folder.append(self._kind, news)

    @cached_property
    def _lines(self) -> dict[bytes, bytes]:
        lines = self.content.split(b"\n")
        self._length += len(lines)
        return {line[:DIGEST_LENGTH]: line[DIGEST_LENGTH:] for line in lines}

    def _slot(self, key: str) -> bytes:
        return digest(self._folder.context + key).encode()
