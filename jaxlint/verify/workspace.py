"""A scratch copy of the project, so that what the user's code writes lands outside the real one."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence

from jaxlint.config import PROJECT_MARKERS

# Data is copied within these limits, in bytes and files. Beyond them it is linked.
LARGEST_FILE = 16 << 20
MOST_BYTES = 256 << 20
MOST_FILES = 5000
_MOST_NEIGHBOURS = 200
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


def copy_project(
    root: str, copy: str, contents: Mapping[str, bytes], needed: Iterable[str]
) -> None:
    """Copy `root`, with `contents` in place of some files. The `needed` files are never linked."""
    os.makedirs(copy)
    _link_neighbours(root, copy)
    files = {*needed, *contents}
    wanted = {folder for path in files for folder in _parents(path, root)}
    count = size = 0
    queue = [root]
    for folder in queue:
        for entry in _entries(folder):
            twin = os.path.join(copy, os.path.relpath(entry.path, root))
            # What cannot be read here cannot be read by the program either.
            with contextlib.suppress(OSError):
                if entry.path in contents:
                    with open(twin, "wb") as file:
                        file.write(contents[entry.path])
                    os.chmod(twin, entry.stat().st_mode | 0o600)
                elif entry.is_dir():
                    if entry.path in wanted or _worth_copying(entry, copy, count):
                        os.mkdir(twin)
                        queue.append(entry.path)
                    elif entry.name not in _LEFT_OUT:
                        os.symlink(_target(entry, root, copy), twin)
                elif entry.is_file():
                    length = entry.stat().st_size
                    fits = length <= LARGEST_FILE and size < MOST_BYTES and count < MOST_FILES
                    if fits or entry.name.endswith(_CODE) or entry.path in files:
                        shutil.copyfile(entry.path, twin)
                        os.chmod(twin, entry.stat().st_mode | 0o600)
                        count, size = count + 1, size + length
                    else:
                        os.symlink(entry.path, twin)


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


def _worth_copying(folder: os.DirEntry[str], copy: str, count: int) -> bool:
    if folder.is_symlink() or folder.name in _LEFT_OUT + _LINKED:
        return False
    # The temporary folder may lie within the project.
    if copy.startswith(os.path.realpath(folder.path) + os.sep):
        return False
    names = os.listdir(folder.path)
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return False
    return count + len(names) < MOST_FILES or "__init__.py" in names


def _target(folder: os.DirEntry[str], root: str, copy: str) -> str:
    """A link from one part of the project to another stays within the copy."""
    real, home = os.path.realpath(folder.path), os.path.realpath(root)
    if folder.is_symlink() and (real + os.sep).startswith(home + os.sep):
        return os.path.join(copy, os.path.relpath(real, home))
    return folder.path


def _link_neighbours(root: str, copy: str) -> None:
    """So that a path such as `../data` still leads somewhere."""
    neighbours = _entries(os.path.dirname(root))
    for entry in neighbours if len(neighbours) <= _MOST_NEIGHBOURS else ():
        with contextlib.suppress(OSError):
            if not copy.startswith(entry.path + os.sep):
                os.symlink(entry.path, os.path.join(os.path.dirname(copy), entry.name))
