"""What `.gitignore` hides: git's own answer in a repository, and pathspec's anywhere else.

Only git knows which files are tracked although a pattern matches them, and the user's own excludes.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Container
from typing import Any, NamedTuple

# Whether a relative path is ignored; None if no pattern matches it. A folder's path ends in "/".
_Matcher = Callable[[str], bool | None]


class Ignores(NamedTuple):
    # The ignored paths, where git has listed them.
    listed: frozenset[str] | None = None
    # Otherwise each `.gitignore` that applies, innermost first, with its folder.
    matchers: tuple[tuple[str, _Matcher], ...] = ()

    def covers(self, path: str, is_folder: bool) -> bool:
        if self.listed is not None:
            return path in self.listed
        for folder, matcher in self.matchers:
            verdict = matcher(path[len(folder) :].replace(os.sep, "/") + "/" * is_folder)
            if verdict is not None:
                return verdict
        return False


def above(top: str, root: str) -> Ignores:
    """What the folders above a walk ignore. Naming an ignored folder overrides them."""
    parents, folder = [], top
    while not os.path.exists(os.path.join(folder, ".git")) and os.path.dirname(folder) != folder:
        folder = os.path.dirname(folder)
        parents.append(folder)
    if parents and os.path.exists(os.path.join(folder, ".git")):
        listed = _ask_git(top)
        if listed is not None:
            return Ignores(listed)
    ignores = Ignores()
    for parent in reversed(parents):
        if len(parent) >= len(root):
            ignores = _with_file(parent, ignores)
    return Ignores() if ignores.covers(top, True) else ignores


def within(folder: str, names: Container[str], outer: Ignores) -> Ignores:
    """What is ignored in a folder that holds these names."""
    if ".git" in names:
        outer = Ignores(_ask_git(folder))
    return _with_file(folder, outer) if outer.listed is None and ".gitignore" in names else outer


class Ignored:
    """Tells of single files whether a walk from the project's top would find them ignored."""

    def __init__(self, root: str) -> None:
        self._root = os.path.realpath(root)
        self._folders: dict[str, Ignores | None] = {}

    def __contains__(self, path: str) -> bool:
        """A link is judged by the file that it leads to, since that is what an edit changes."""
        real = os.path.realpath(path)
        ignores = self._within(os.path.dirname(real))
        return ignores is None or ignores.covers(real, False)

    def _within(self, folder: str) -> Ignores | None:
        """None for a folder that is itself ignored."""
        if folder not in self._folders:
            parent = os.path.dirname(folder)
            outer: Ignores | None = Ignores()
            if folder == self._root:
                outer = above(folder, folder)
            elif parent != folder:
                outer = self._within(parent)
            if outer is None or outer.covers(folder, True):
                self._folders[folder] = None
            else:
                inside = os.path.join(folder, "").startswith(os.path.join(self._root, ""))
                names = [".git", ".gitignore"] if inside else [".git"]
                present = [name for name in names if os.path.exists(os.path.join(folder, name))]
                self._folders[folder] = within(folder, present, outer)
        return self._folders[folder]


def _ask_git(folder: str) -> frozenset[str] | None:
    """The ignored paths under a folder; None if git cannot say, or ignores the folder itself."""
    import subprocess

    # A repository's configuration can name a program as its file monitor, and a hook's
    # environment describes the repository being committed to, which need not be this one.
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "-zoi", "--exclude-standard"]
    hook = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in hook}
    try:
        listing = subprocess.run(
            [*command, "--directory"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=30,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    names = os.fsdecode(listing).split("\0")[:-1]
    listed = frozenset(os.path.normpath(os.path.join(folder, name)) for name in names)
    return None if folder in listed else listed


def _with_file(folder: str, outer: Ignores) -> Ignores:
    path = os.path.join(folder, ".gitignore")
    if not os.path.isfile(path):
        return outer
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = file.read().split("\n")
    except OSError:
        return outer
    from pathspec import GitIgnoreSpec, PathSpec

    patterns: list[Any] = []
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except (ValueError, re.error):
            continue  # Git skips a malformed pattern too.
    # pathspec has two matchers: the first agrees better with git on files, the second on folders.
    files, folders = GitIgnoreSpec(patterns), PathSpec(patterns)

    def matcher(relative: str) -> bool | None:
        return (folders if relative.endswith("/") else files).check_file(relative).include

    return Ignores(None, ((os.path.join(folder, ""), matcher), *outer.matchers))
