"""The lines that may hold a removed name, so that the rest need not be visited."""

from __future__ import annotations

import re
from functools import cache

from jaxlint.models.tables import removals, removed_words

_IMPORT = re.compile(r" jax(?:lib)?\b(?:[\w.]* +import +\([^)]*|[^\n]*)")
_WORD = re.compile(r"\w+")
_CHAIN = re.compile(r"[\w.]+")


def suspect_rows(text: str) -> list[int]:
    if "jax" not in text:
        return []
    words, positions, aliases = removed_words(), [], {"jax", "jaxlib"}
    for match in _IMPORT.finditer(text):
        names = _WORD.findall(match[0])
        if not words.isdisjoint(names):
            positions.append(match.start())
        head = text[text.rfind("\n", 0, match.start()) + 1 : match.start()].lstrip()
        if head.startswith(("from", "import")) and "_src" not in names:
            aliases.update(names[1:])
    for alias in aliases - {"as", "import"}:
        start = text.find(f"{alias}.")
        while start >= 0:
            chain = _CHAIN.match(text, start)
            if chain is not None and not words.isdisjoint(chain[0].split(".")[1:]):
                positions.append(start)
            start = text.find(f"{alias}.", start + 1)
    for function, keyword in _removed_keywords():
        if function in text:
            # The literal comes first, since such a pattern is searched for many times faster.
            pattern = rf"{keyword}(?<!\w{keyword})\s*="
            positions += (match.start() for match in re.finditer(pattern, text))
    return _rows_at(text, positions)


@cache
def _removed_keywords() -> list[list[str]]:
    """Each dropped keyword, after the last word of its function's name."""
    return [name[:-2].rpartition(".")[2].split("(") for name in removals() if name.endswith("=)")]


def _rows_at(text: str, positions: list[int]) -> list[int]:
    """The rows, in order, on which some offsets into a text lie."""
    rows, row, seen = [], 1, 0
    for position in sorted(positions):
        row, seen = row + text.count("\n", seen, position), position
        rows.append(row)
    return rows
