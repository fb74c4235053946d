"""The file patterns of `exclude` and `per-file-ignores`."""

from __future__ import annotations

import os
import re
from functools import lru_cache


def matches(root: str, pattern: str, path: str) -> bool:
    pattern = anchored(root, pattern)
    if "/" not in pattern:
        path = path.removeprefix(os.path.join(root, ""))
    return compiled(pattern).search(path.replace(os.sep, "/")) is not None


def anchored(folder: str, pattern: str) -> str:
    """A pattern for a name at any depth stays; one for a path is made absolute."""
    pattern = pattern.replace("\\", "/").rstrip("/")
    if "/" not in pattern and pattern != ".":
        return pattern
    literal = re.sub(r"[*?[{]", r"[\g<0>]", folder)
    if not os.path.isabs(pattern) or not os.path.isdir("/" + pattern.split("/")[1]):
        pattern = os.path.join(literal, pattern.lstrip("/"))
    return os.path.normpath(pattern).replace(os.sep, "/")


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> re.Pattern[str]:
    """Matches a path that the pattern names, or that lies in a folder which it names."""
    anything = ".*" if "/" in pattern else "[^/]*"
    pieces, depth = [], 0
    for token in re.findall(r"(?s)(?:\*\*/)+|\*+|\[!?+.[^\]]*\]|.", pattern):
        if token.startswith("*"):
            pieces.append("(?:.*/)?" if token.endswith("/") else anything)
        elif token.startswith("[") and len(token) > 1:
            members = "-".join(map(re.escape, token[1:-1].removeprefix("!").split("-")))
            pieces.append(f"[{'^' * token.startswith('[!')}{re.sub('-+', '-', members)}]")
        elif token == "{" or (depth and token in ",}"):
            pieces.append({"{": "(?:", ",": "|", "}": ")"}[token])
            depth += (token == "{") - (token == "}")
        else:
            pieces.append("[^/]" if token == "?" else re.escape(token))
    return re.compile(f"(?s){'^' if '/' in pattern else '(?:^|/)'}{''.join(pieces)}(?:/|$)")
