"""Putting edits into a file so that every other byte stays as it was."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from itertools import takewhile

from jaxlint.diagnostics import Edit
from jaxlint.project.files.parsing import decode, encoding_of
from jaxlint.project.files.reading import refuse

# The start and end offsets of a stretch of text, and what replaces it.
Replacement = tuple[int, int, str]


def replacements(text: str, edits: Sequence[Edit]) -> list[Replacement]:
    """Edits as offsets into a text, in order, with their line ends made the text's own.

    Insertions at one place keep their order. Edits that overlap raise `ValueError`.
    """
    breaks = list(re.finditer(r"\r\n?|\n", text))
    starts = [0, *(match.end() for match in breaks)]
    ends = [*(match.start() for match in breaks), len(text)]

    def offset(row: int, column: int) -> int:
        return min(starts[row - 1] + column - 1, ends[row - 1]) if row <= len(ends) else len(text)

    found: list[Replacement] = []
    open_ended = starts[-1] < len(text)
    for span, content in sorted(edits, key=lambda edit: edit.span[1:5]):
        start, end = offset(span.row, span.column), offset(span.end_row, span.end_column)
        if found and start < found[-1][1]:
            raise ValueError(f"edits overlap at {span.path}:{span.row}:{span.column}")
        if open_ended and span.end_row > len(ends) and content:
            # Whole lines at the end of a text that has no final newline, and keeps none.
            content = "\n" * (span.row > len(ends)) + content.removesuffix("\n")
        newline = breaks[min(span.row, len(breaks)) - 1][0] if breaks else "\n"
        found.append((start, end, re.sub(r"\r\n?|\n", newline, content)))
    return found


def replaced(text: str, changes: Sequence[Replacement]) -> str:
    pieces, done = [], 0
    for start, end, content in changes:
        pieces += [text[done:start], content]
        done = end
    return "".join([*pieces, text[done:]])


def edit_python(path: str, content: bytes | str, edits: Sequence[Edit]) -> bytes:
    """A Python file with edits made. An editor's text is encoded as its coding line says."""
    text = decode(path, content)
    changes = replacements(text, edits)
    wanted = replaced(text, changes)
    raw = content.encode() if isinstance(content, str) else content
    bom = codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b""
    encoding = "the encoding that it names"
    try:
        encoding = encoding_of(raw)
        if isinstance(content, str) or encoding == "utf-8":
            return bom + wanted.encode(encoding)
        # Some encodings spell one character in two ways, so untouched bytes are copied.
        pieces, done = [], 0
        for start, end, new in changes:
            pieces += [raw[done : len(text[:start].encode(encoding))], new.encode(encoding)]
            done = len(text[:end].encode(encoding))
        spliced = b"".join([*pieces, raw[done:]])
        return spliced if spliced.decode(encoding, "replace") == wanted else wanted.encode(encoding)
    except (UnicodeError, LookupError, SyntaxError):
        raise refuse(path, f"the edited text cannot be written in {encoding}") from None


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items two sequences have in common at their start, and then at their end."""
    head = sum(takewhile(bool, map(str.__eq__, old, new)))
    return head, sum(takewhile(bool, map(str.__eq__, old[head:][::-1], new[head:][::-1])))
