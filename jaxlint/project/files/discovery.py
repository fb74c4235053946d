"""Which files a run covers."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from jaxlint.config import Options, Settings, loading
from jaxlint.diagnostics import JaxlintError
from jaxlint.project.files import gitignore

_SUFFIXES = (".py", ".ipynb")
_NEVER_WALKED = frozenset(
    [
        *(".bzr", ".git", ".hg", ".jj", ".svn", ".direnv", ".eggs", ".nox", ".pixi", ".pyenv"),
        *(".tox", ".venv", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
        *("__pycache__", "__pypackages__", "node_modules", "site-packages"),
    ]
)
_WALKED_ONLY_AS_PACKAGES = frozenset(["_build", "dist", "venv"])


class Group(NamedTuple):
    """Files that share their nearest `[tool.jaxlint]`, and are analysed together."""

    settings: Settings
    options: Options
    files: list[str]


def groups(
    paths: Sequence[str], codes: Collection[str], flags: Mapping[str, object]
) -> list[Group]:
    """The files under some paths, by the settings that govern them, the first path's first."""
    found: dict[tuple[Settings, Options], list[str]] = {}

    @cache
    def resolved(folder: str) -> tuple[Settings, Options]:
        own = loading.resolve(folder, codes, flags)
        # `--assume-jit` names a function of the first project, which the others would not find.
        if flags.get("assume_jit") and found and own[0].root != next(iter(found))[0].root:
            return loading.resolve(folder, codes, {**flags, "assume_jit": None})
        return own

    @cache
    def governing(folder: str, top: str) -> tuple[Settings, Options]:
        if len(folder) <= len(top) or loading.table_in(folder) is not None:
            return resolved(folder)
        return governing(os.path.dirname(folder), top)

    seen: set[str] = set()
    for path in paths:
        top = os.path.abspath(path)
        top = top if os.path.isdir(top) else os.path.dirname(top)
        found.setdefault(resolved(top), [])
        for file in discover([path], resolved(top)[0]):
            own = governing(max(os.path.dirname(file), top, key=len), top)
            if file not in seen and not own[0].excludes(file):
                seen.add(file)
                found.setdefault(own, []).append(file)
    return [Group(*key, sorted(files)) for key, files in found.items()]


def discover(paths: Sequence[str], settings: Settings) -> list[str]:
    """The absolute paths of the files named, and of the Python files and notebooks in the folders.

    `exclude` holds for all of them, `.gitignore` only for what a walk finds. A folder that cannot
    be listed is returned as if it were a file, so that it is reported rather than passed over.
    """
    found: list[str] = []
    links: list[str] = []
    for given in paths:
        if not os.path.lexists(given):
            raise JaxlintError(f"{given}: no such file or folder")
        path = os.path.abspath(given)
        if settings.excludes(path):
            continue
        if os.path.isdir(path):
            _walk(path, settings, found, links)
        else:
            found.append(path)
    if links:
        seen = {os.path.realpath(path) for path in found}
        for link in sorted(links):
            if (target := os.path.realpath(link)) not in seen:
                seen.add(target)
                found.append(link)
    return sorted(set(found))


def _walk(top: str, settings: Settings, found: list[str], links: list[str]) -> None:
    pending = [(top, gitignore.above(top, settings.root))]
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            found.append(folder)
            continue
        if folder != top and _is_environment_or_build(folder, entries):
            continue
        ignores = gitignore.within(folder, entries, ignores)
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            wanted = name not in _NEVER_WALKED if is_folder else name.endswith(_SUFFIXES)
            if not wanted or ignores.covers(entry.path, is_folder) or settings.excludes(entry.path):
                continue
            if is_folder:
                pending.append((entry.path, ignores))
            elif not entry.is_symlink():
                found.append(entry.path)
            elif not os.path.isdir(entry.path) and not name.startswith(".#"):  # Emacs's locks
                links.append(entry.path)


def _is_environment_or_build(folder: str, names: dict[str, os.DirEntry[str]]) -> bool:
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return True
    return os.path.basename(folder) in _WALKED_ONLY_AS_PACKAGES and "__init__.py" not in names
