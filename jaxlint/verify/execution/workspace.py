"""The scratch tree: a mirror of the file system that holds a copy of the project.

Each folder above the copy is real and its other entries are symlinks, so `../data` and `~/.keras`
lead where they should. `worker.access` makes those symlinks copy-on-write.
"""

from __future__ import annotations

import contextlib
import os
import shutil
from collections import deque
from collections.abc import Iterable, Mapping, Sequence

from jaxlint.config import PROJECT_MARKERS
from jaxlint.verify.worker import access
from jaxlint.verify.worker.access import beneath

# Data is copied within these limits, in bytes and files. Beyond them it is linked.
LARGEST_FILE = 16 << 20
MOST_BYTES = 256 << 20
MOST_FILES = 5000
_LEFT_OUT = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache")
_LINKED = (".git", ".hg", "node_modules", "site-packages", ".tox", ".nox", ".pixi", ".cache")
_CODE = (".py", ".ipynb")


def root_of(root: str, files: Sequence[str], *, with_command: bool) -> str:
    """The folder to copy: the project's own, widened to hold every file and whole packages.

    A command's paths start where the user is, which may be a larger project around this one.
    """
    root = os.path.commonpath([root, *map(os.path.dirname, files)])
    while os.path.exists(os.path.join(root, "__init__.py")) and root != os.path.dirname(root):
        root = os.path.dirname(root)
    around = root.startswith(os.getcwd() + os.sep) and any(map(os.path.exists, PROJECT_MARKERS))
    return os.getcwd() if with_command and around else root


class Workspace:
    """`top` stands for the root of the file system. Links lead to the `writable` paths."""

    def __init__(self, top: str, root: str, writable: Sequence[str]) -> None:
        self.top, self._root, self._writable = top, root, writable
        self.copy = self.twin(root)
        self._count = self._size = 0

    def twin(self, path: str) -> str:
        """The path in the mirror that corresponds to a real path."""
        within = os.path.splitdrive(os.path.realpath(path))[1].lstrip(os.sep)
        return os.path.normpath(os.path.join(self.top, within))

    def build(self, contents: Mapping[str, bytes], needed: Iterable[str]) -> None:
        """Copy the project, with `contents` in place of some files. No `needed` file is linked."""
        os.makedirs(self.copy)
        self._link_surroundings()
        files = {*needed, *contents}
        wanted = {folder for path in files for folder in _parents(path, self._root)}
        queue, outside = deque([self._root]), deque[str]()
        seen = {os.path.realpath(self._root)}
        # A folder that is linked in from elsewhere gets what is left of the budget.
        while queue or outside:
            own = bool(queue)
            for entry in _entries((queue or outside).popleft()):
                twin = os.path.join(self.copy, os.path.relpath(entry.path, self._root))
                # What cannot be read here cannot be read by the program either.
                with contextlib.suppress(OSError):
                    if entry.path in contents:
                        with open(twin, "wb") as file:
                            file.write(contents[entry.path])
                        os.chmod(twin, entry.stat().st_mode | 0o600)
                    elif entry.path in files or entry.path in wanted:
                        if entry.is_dir():
                            os.mkdir(twin)
                            queue.append(entry.path)
                        else:
                            self._copy(entry, twin)
                    elif entry.name in _LEFT_OUT:
                        continue
                    elif entry.is_dir() and self._is_expanded(entry, seen):
                        os.mkdir(twin)
                        (queue if own and not entry.is_symlink() else outside).append(entry.path)
                    elif own and entry.is_file() and self._is_copied(entry):
                        self._copy(entry, twin)
                    else:
                        self._count += 1
                        self._link(entry, twin)

    def _copy(self, file: os.DirEntry[str], twin: str) -> None:
        shutil.copyfile(file.path, twin)
        status = file.stat()
        os.chmod(twin, status.st_mode | 0o600)
        # Build tools compare modification times.
        os.utime(twin, ns=(status.st_atime_ns, status.st_mtime_ns))
        self._count, self._size = self._count + 1, self._size + status.st_size

    def _is_copied(self, file: os.DirEntry[str]) -> bool:
        if file.name.endswith(_CODE):
            return True
        fits = self._size < MOST_BYTES and self._count < MOST_FILES
        return fits and file.stat().st_size <= LARGEST_FILE and not self._is_writable(file.path)

    def _is_expanded(self, folder: os.DirEntry[str], seen: set[str]) -> bool:
        real = os.path.realpath(folder.path)
        if folder.name in _LINKED or real in seen or self._is_writable(real):
            return False
        # The temporary folder may lie within the project, and a link may lead to either.
        if beneath(real, os.path.dirname(self.top)) or beneath(self.top, real):
            return False
        if folder.is_symlink() and beneath(real, os.path.realpath(self._root)):
            return False
        if access.is_environment(real):
            return False
        names = os.listdir(real)
        seen.add(real)
        self._count += 1
        return self._count + len(names) < MOST_FILES or "__init__.py" in names

    def _is_writable(self, path: str) -> bool:
        """The project itself is always copied, since a run must see the fixed files."""
        return os.path.realpath(path) in self._writable

    def _link(self, entry: os.DirEntry[str], twin: str) -> None:
        """A symlink from one part of the project to another stays within the copy."""
        real = os.path.realpath(entry.path)
        if entry.is_symlink() and beneath(real, os.path.realpath(self._root)):
            os.symlink(self.twin(real), twin)
        else:
            access.link_stand_in(real, twin)

    def _link_surroundings(self) -> None:
        real, twin = os.path.realpath(self._root), self.copy
        while twin != self.top:
            real, twin = os.path.dirname(real), os.path.dirname(twin)
            for entry in _entries(real)[:MOST_FILES]:
                with contextlib.suppress(OSError):
                    access.mirror_entry(entry, os.path.join(twin, entry.name))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return sorted(listing, key=lambda entry: entry.name)
    except OSError:
        return []


def _parents(path: str, root: str) -> Iterable[str]:
    while len(path) > len(root):
        path = os.path.dirname(path)
        yield path
