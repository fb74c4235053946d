"""The files of a project, each read and parsed at most once, with a log of what was consulted."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from jaxlint.config import Settings
from jaxlint.diagnostics import Span
from jaxlint.project.consulted import body_of
from jaxlint.project.files import discovery
from jaxlint.project.files.reading import (
    SourceError,
    listing,
    read,
)
from jaxlint.project.imports import Resolver

if TYPE_CHECKING:
    from jaxlint.project.files.source import Source
    from jaxlint.project.outline import Outline

# An import that was looked for: the importer's folder, the dotted name, and the leading dots.
Probe = tuple[str, str, int]
# In the log of reads, what sets a name apart from a path.
_NAME = "\0"


def paths_and_names(reads: Collection[str]) -> tuple[list[str], list[str]]:
    paths = sorted(read for read in reads if read[:1] != _NAME)
    return paths, sorted(read[1:] for read in reads if read[:1] == _NAME)


class Project:
    def __init__(
        self, settings: Settings, overlays: Mapping[str, bytes | str] | None = None
    ) -> None:
        self.settings = settings
        # Content that stands in for a file's: an editor's buffer, or a fix not yet written.
        self.overlays = dict(overlays or {})
        self.resolver = Resolver(settings.root, self.overlays.__contains__)
        # Every file read, name consulted and import looked for since a client last cleared these.
        self.reads: set[str] = set()
        self.probes: set[Probe] = set()
        self.after_parse: Callable[[], None] | None = None
        # Lines that a cached report quotes, by path, row and cell, so that it needs no parsing.
        self.lines: dict[tuple[str, int, int | None], str] = {}
        self._contents: dict[str, bytes | SourceError] = {}
        self._sources: dict[str, Source | SourceError] = {}
        self._outlines: dict[str, Outline] = {}
        self._files: list[str] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        """Another process reads the files for itself."""
        return Project, (self.settings, self.overlays)

    def update(self, path: str, content: bytes | str | None) -> None:
        """Set a file's overlay, or drop it and read the disk again."""
        if content is None or not (path in self.overlays or os.path.exists(path)):
            # The file may be new or gone.
            self.resolver = Resolver(self.settings.root, self.overlays.__contains__)
            self._files = None
        if content is None:
            self.overlays.pop(path, None)
        else:
            self.overlays[path] = content
        self.release(path)
        self.lines = {}
        self._contents.pop(path, None)

    def release(self, path: str) -> None:
        """Free a file's tree."""
        self._sources.pop(path, None)
        self._outlines.pop(path, None)

    @contextmanager
    def logging(self, reads: set[str], probes: set[Probe]) -> Iterator[None]:
        """Log in these, for a while, what is consulted."""
        outer = self.reads, self.probes
        self.reads, self.probes = reads, probes
        try:
            yield
        finally:
            self.reads, self.probes = outer

    def consult(self, names: Iterable[str]) -> None:
        """Log these, as `consulted` spells them. The rest of a file may change unnoticed."""
        self.reads.update(_NAME + name for name in names)

    def consult_in(self, path: str, *names: str) -> None:
        self.reads.add(path)
        self.consult(names)

    def consult_definition(self, path: str, name: str) -> None:
        """Log the use of a definition as the index knows it: with its body, or its class."""
        self.consult_in(path, name.partition(".")[0], body_of(name))

    def content(self, path: str) -> bytes:
        """A file's bytes; none if it cannot be read."""
        self.reads.add(path)
        found = self._read(path)
        return found if isinstance(found, bytes) else b""

    def fingerprint(self, path: str) -> bytes:
        """A file's bytes, or the reason why it has none."""
        found = self._read(path)
        return found if isinstance(found, bytes) else b"\0" + found.message.encode(errors="replace")

    def files_read(self) -> list[str]:
        """The files whose content is held as it was on disk."""
        return [path for path in self._contents if path not in self.overlays]

    def is_stale(self, path: str) -> bool:
        """Whether the disk now differs from what was read of a file."""
        return self.fingerprint(path) != Project(self.settings).fingerprint(path)

    def source(self, path: str) -> Source:
        self.reads.add(path)
        found = self._sources.get(path)
        if found is None:
            # A run that the cache answers parses nothing.
            from jaxlint.project import assumed
            from jaxlint.project.files.source import Source

            content = self.overlays[path] if path in self.overlays else self._read(path)
            try:
                found = content if isinstance(content, SourceError) else Source(path, content)
            except SourceError as error:
                found = error
            if self.settings.assume_jit and isinstance(found, Source):
                assumed.decorate(found.tree, self.assumed.get(path, ()))
            self._sources[path] = found
            if self.after_parse is not None:
                self.after_parse()
        if isinstance(found, SourceError):
            raise found.with_traceback(None)
        return found

    def line(self, span: Span) -> str:
        """The first line of a span, even in a file that does not parse."""
        if (known := self.lines.get((span.path, span.row, span.cell))) is not None:
            return known
        try:
            return self.source(span.path).line(span.row, span.cell)
        except SourceError as error:
            return error.line if error.span == span else ""

    def try_source(self, path: str) -> Source | None:
        try:
            return self.source(path)
        except SourceError:
            return None

    def outline(self, path: str) -> Outline | None:
        """A module's outline; None for a namespace package or a file that does not parse."""
        source = self.try_source(path)
        if source is not None and path not in self._outlines:
            from jaxlint.project.outline import Outline

            self._outlines[path] = Outline(source.tree)
        return self._outlines.get(path)

    def find(self, folder: str, name: str, level: int) -> str | None:
        self.probes.add((folder, name, level))
        return self.resolver.find(folder, name, level)

    def files(self) -> list[str]:
        """All the files of the project, whichever of them were named."""
        if self._files is None:
            root = self.settings.root
            found = (
                discovery.discover(self._tops(root), self.settings) if os.path.isdir(root) else []
            )
            self._files = sorted({*found, *self.overlays})
        return self._files

    @cached_property
    def assumed(self) -> dict[str, list[str]]:
        """By file, the functions that `assume-jit` names one by one."""
        found: dict[str, list[str]] = {}
        for entry in self.settings.assume_jit:
            module, _, name = entry.rpartition(":")
            if module and not {"*", "?"} & set(entry) and (path := self.module_path(module)):
                found.setdefault(path, []).append(name)
        return found

    def module_path(self, module: str) -> str | None:
        """The file that a user means by a module's name, the end of that, or a path."""
        if module.endswith((".py", ".ipynb")) and os.path.isfile(module):
            return os.path.abspath(module)
        for folder in (os.getcwd(), self.settings.root):
            path = self.find(folder, module, 0)
            if path is not None and path.endswith(".py"):
                return path
        tail = os.sep + module.replace(".", os.sep)
        endings = (tail + ".py", tail + ".ipynb", os.path.join(tail, "__init__.py"))
        return min((path for path in self.files() if path.endswith(endings)), key=len, default=None)

    def mentioning(self, word: str) -> list[str]:
        """The project's files whose text contains a word."""
        needle = word.encode()
        return [path for path in self.files() if needle in self.content(path)]

    def _tops(self, root: str) -> list[str]:
        """Where to look. A folder that is no project, such as a home, is not walked whole."""
        if self.resolver.project_root(root) == root or self.resolver.package_parent(root) != root:
            return [root]
        entries = [os.path.join(root, name) for name in listing(root)]
        return [
            entry
            for entry in entries
            if (entry.endswith((".py", ".ipynb")) and os.path.isfile(entry))
            or os.path.isfile(os.path.join(entry, "__init__.py"))
        ]

    def _read(self, path: str) -> bytes | SourceError:
        if path not in self._contents:
            try:
                content = self.overlays[path] if path in self.overlays else read(path)
            except SourceError as error:
                self._contents[path] = error
            else:
                text = content if isinstance(content, bytes) else content.encode(errors="replace")
                self._contents[path] = text
        return self._contents[path]
