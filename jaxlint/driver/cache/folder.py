"""One project's files in the cache folder.

What they hold is JSON behind a checksum: a damaged entry is ignored, and none can run code.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
import time
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import jaxlint
from jaxlint.config import Settings, Version
from jaxlint.project.digests import DIGEST_LENGTH, digest
from jaxlint.project.environment import detection

MAX_BYTES, MAX_DAYS = 200_000_000, 30
_KINDS = ("report", "index", "modules", "methods", "plan", "digests", "release")
# The least that a file takes of the disk.
_BLOCK = 4096
# The folder may be one that the user has named, and hold other things.
_OWN_FILE = re.compile(rf"[0-9a-f]{{{DIGEST_LENGTH},32}}\.({'|'.join(_KINDS)}|\d+\.tmp)")


class Folder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._path = os.environ.get("JAXLINT_CACHE_DIR") or _usual_place()
        self._stem = os.path.join(self._path, digest(settings.root))
        # All that a result depends on, besides the project's files and its JAX.
        self.context = digest(repr((_own_version(), sys.version, settings)))

    def sealed(self, content: object, key: bytes = b"") -> bytes:
        """One line."""
        body = json.dumps(content, separators=(",", ":")).encode()
        return digest(self.context.encode() + key + body).encode() + body

    def opened(self, line: bytes, key: bytes = b"") -> Any:
        """None, if it is damaged or from another context or key."""
        checksum, body = line[:DIGEST_LENGTH], line[DIGEST_LENGTH:]
        is_whole = checksum == digest(self.context.encode() + key + body).encode()
        return json.loads(body) if is_whole else None

    def load(self, kind: str) -> Any:
        return self.opened(self.read(kind)) or {}

    def save(self, kind: str, content: object) -> None:
        self.write(kind, self.sealed(content))

    @cached_property
    def grounds(self) -> str:
        """A digest of all that tells the project's JAX."""
        return digest(repr(detection.grounds(self._settings)))

    def jax_version(self) -> Version | None:
        """Weighing a project's requirements takes a library that is slow to load."""
        entry = self.load("release")
        if entry.get("grounds") != self.grounds:
            entry = {"grounds": self.grounds, "version": detection.jax_version(self._settings)}
            self.save("release", entry)
        return tuple(entry["version"]) if entry["version"] else None

    def read(self, kind: str) -> bytes:
        with contextlib.suppress(OSError):
            if os.path.isfile(f"{self._stem}.{kind}"):
                with open(f"{self._stem}.{kind}", "rb") as file:
                    return file.read()
        return b""

    def write(self, kind: str, content: bytes) -> None:
        scratch = f"{self._stem}.{os.getpid()}.tmp"
        try:
            os.makedirs(self._path, mode=0o700, exist_ok=True)
            with open(scratch, "wb") as file:
                file.write(content)
            os.replace(scratch, f"{self._stem}.{kind}")
        except OSError:
            with contextlib.suppress(OSError):
                os.unlink(scratch)

    def append(self, kind: str, lines: Iterable[bytes]) -> None:
        """Several processes may do so at once."""
        path = f"{self._stem}.{kind}"
        content = b"".join(b"\n" + line for line in lines)
        if os.path.islink(path) or not os.path.isfile(path):
            self.write(kind, content)
            return
        with contextlib.suppress(OSError), open(path, "ab", buffering=0) as file:
            file.write(content)

    def mark_as_used(self) -> None:
        for kind in _KINDS:
            with contextlib.suppress(OSError):
                os.utime(f"{self._stem}.{kind}")

    def prune(self) -> None:
        """Delete what other projects have not used for long, then the least recently used."""
        try:
            with os.scandir(self._path) as entries:
                own = [
                    (e.stat(follow_symlinks=False), e.path)
                    for e in entries
                    if _OWN_FILE.fullmatch(e.name)
                ]
        except OSError:
            return
        size, oldest = 0, time.time() - MAX_DAYS * 86_400
        for status, path in sorted(own, key=lambda one: -one[0].st_mtime):
            size += max(status.st_size, _BLOCK)
            if (size > MAX_BYTES or status.st_mtime < oldest) and not path.startswith(self._stem):
                with contextlib.suppress(OSError):
                    os.unlink(path)


def _usual_place() -> str:
    from platformdirs import user_cache_dir

    return user_cache_dir("jaxlint", appauthor=False)


def _own_version() -> list[object]:
    """Two builds from git may share a version number, so the files' times and sizes count too."""
    marks: list[object] = [jaxlint.__version__]
    pending = [os.path.dirname(jaxlint.__file__)]
    for folder in pending:
        with os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if entry.name.endswith((".py", ".json")):
                    marks += entry.stat().st_mtime_ns, entry.stat().st_size
                elif entry.name != "__pycache__" and entry.is_dir():
                    pending.append(entry.path)
    return marks
