"""Suppression comments: `noqa` for a line, and `jaxlint: noqa` or `flake8: noqa` for a file."""

from __future__ import annotations

import re
from typing import NamedTuple
from weakref import WeakKeyDictionary

from jaxlint.diagnostics import Edit, Span
from jaxlint.project.files.lexing import COMMENT, CONTINUATION, STRING
from jaxlint.project.files.source import Source

_CODE = r"(?:[a-z]++[0-9]++|jax)\b"
_CODES = rf"noqa\b(?P<colon>\s*+:\s*+(?P<codes>{_CODE}(?:[,\s]++{_CODE})*+)?)?"
_LINE = rf"(?i)#\s*+{_CODES}"
_FILE = rf"(?i)#\s*+(?:jaxlint|flake8)\s*+[:=]\s*+{_CODES}"


class _Comments(NamedTuple):
    """Rows are those of `Source.text`."""

    by_row: dict[int, str]
    # Rows that end inside a string or in a backslash, so that their comment is on a later row.
    continued: set[int]
    file_prefixes: tuple[str, ...]

    def comment_row(self, row: int) -> int:
        while row in self.continued:
            row += 1
        return row


_scanned: WeakKeyDictionary[Source, _Comments] = WeakKeyDictionary()


def suppressed(source: Source, span: Span, code: str) -> bool:
    """Whether a comment silences this code on the span's first line, or in its whole file."""
    if source not in _scanned and "noqa" not in source.text.lower():
        return False
    comments = _comments(source)
    row = comments.comment_row(source.text_row(span.row, span.cell))
    return code.startswith(comments.file_prefixes + _prefixes(_LINE, comments.by_row.get(row, "")))


def addition(source: Source, span: Span, code: str) -> Edit:
    """The edit that silences this code at this span."""
    comments = _comments(source)
    first = source.text_row(span.row, span.cell)
    last = comments.comment_row(first)
    row, comment = span.row + last - first, comments.by_row.get(last, "")
    line = source.line(row, span.cell)
    listed = next((match for match in re.finditer(_LINE, comment) if match["codes"]), None)
    if listed:
        start = end = len(line) - len(comment) + listed.end("codes")
    else:
        start, end = len(line.rstrip()), len(line)
    place = Span(span.path, row, start + 1, row, end + 1, span.cell)
    return Edit(place, f", {code}" if listed else f"  # noqa: {code}")


def _prefixes(pattern: str, comment: str) -> tuple[str, ...]:
    """The code prefixes that a comment lists. With no colon it lists "", a prefix of them all."""
    prefixes: list[str] = []
    for match in re.finditer(pattern, comment):
        prefixes += re.findall(r"\w+", (match["codes"] or "").upper()) if match["colon"] else [""]
    return tuple(prefixes)


def _comments(source: Source) -> _Comments:
    if source in _scanned:
        return _scanned[source]
    by_row: dict[int, str] = {}
    continued: set[int] = set()
    file_prefixes: tuple[str, ...] = ()
    text, row, counted = source.text, 1, 0
    for token in re.finditer(f"{STRING}|{COMMENT}|{CONTINUATION}", text):
        row += text.count("\n", counted, token.start())
        counted = token.start()
        if token[0].startswith("#"):
            by_row[row] = token[0]
            if source.lines[row - 1].lstrip() == token[0]:
                file_prefixes += _prefixes(_FILE, token[0])
        else:
            continued.update(range(row, row + token[0].count("\n")))
    _scanned[source] = _Comments(by_row, continued, file_prefixes)
    return _scanned[source]
