"""The file patterns of `exclude` and `per-file-ignores`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

# Braces multiply, so a pattern may stand for no more than this many.
_MOST_EXPANSIONS = 1000


def expanded(pattern: str) -> list[str]:
    """The patterns without braces or `**/` that one stands for. Raises `ValueError`."""
    for members in re.findall(r"\[([^]]*)\]", pattern):
        if any(first > last for first, last in re.findall(r"(.)-(.)", members)):
            raise ValueError(f"a range in [{members}] runs backwards")
    pattern = pattern.replace("\\", "/")
    if "**/" in pattern:
        # `**/` matches any number of folders, which for `fnmatch` is nothing or `*/`. A leading
        # one also anchors the pattern at the project's folder.
        pattern = ("./" * pattern.startswith("**/") + pattern).replace("**/", "{,*/}")
    if "{" not in pattern:
        return [pattern]
    import bracex

    try:
        return bracex.expand(pattern, limit=_MOST_EXPANSIONS)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"it stands for over {_MOST_EXPANSIONS} patterns") from None


def matches(root: str, pattern: str, path: str) -> bool:
    """Whether an expanded pattern names a path, or a folder that holds it."""
    from fnmatch import fnmatchcase

    pattern = anchored(root, pattern)
    if "/" in pattern:
        candidates = list(_with_parents(path.replace(os.sep, "/")))
    else:
        candidates = path.removeprefix(os.path.join(root, "")).split(os.sep)
    return any(fnmatchcase(candidate, pattern) for candidate in candidates)


def anchored(folder: str, pattern: str) -> str:
    """A pattern for a name at any depth stays; one for a path is made absolute."""
    pattern = pattern.rstrip("/")
    if "/" not in pattern and pattern != ".":
        return pattern
    if not os.path.isabs(pattern) or not os.path.isdir("/" + pattern.split("/")[1]):
        import glob

        pattern = os.path.join(glob.escape(folder), pattern.lstrip("/"))
    return os.path.normpath(pattern).replace(os.sep, "/")


def _with_parents(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
