"""One file of a project: its text, its tree, and the places of its nodes."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from jaxlint.diagnostics import Edit, Span
from jaxlint.project.files.reading import decode, is_notebook, parse, unify_newlines

if TYPE_CHECKING:
    from jaxlint.project.files.notebook import Notebook


class Source:
    """A parsed file. `content` is the whole file: bytes from disk, or an editor's text.

    `text` is the code that `tree` was parsed from, with every line end turned to "\\n". For a
    notebook that is all its code cells with magics masked, while spans count within a cell.
    """

    def __init__(self, path: str, content: bytes | str) -> None:
        self.path = path
        self.content = content
        self.notebook: Notebook | None = None
        if is_notebook(path):
            from jaxlint.project.files import notebook

            self.notebook = notebook.Notebook(path, content)
            self.text = self.notebook.text
            self.tree = self.notebook.parse()
        else:
            self.text = unify_newlines(decode(path, content))
            self.tree = parse(path, self.text)

    @cached_property
    def lines(self) -> list[str]:
        """The lines of `text`, which the tree's line numbers index."""
        return self.text.split("\n")

    def line(self, row: int, cell: int | None = None) -> str:
        """The line that a span's row names, as the user wrote it."""
        if self.notebook:
            return self.notebook.line(row, cell)
        return self.lines[row - 1] if 0 < row <= len(self.lines) else ""

    def span(self, node: ast.AST) -> Span:
        row, column, end_row, end_column = _extent(node)
        start, end = self._column(row, column), self._column(end_row, end_column)
        return self.place(row, start, end_row, end)

    def place(self, row: int, column: int, end_row: int, end_column: int) -> Span:
        """The span of a stretch of `text`, given in its rows and in characters from 1."""
        if not self.notebook:
            return Span(self.path, row, column, end_row, end_column)
        first, cell = self.notebook.locate(row)
        return Span(self.path, first, column, first + end_row - row, end_column, cell)

    def text_row(self, row: int, cell: int | None = None) -> int:
        """The row of `text` and `tree` that a span's row names: the inverse of `place`."""
        return self.notebook.text_row(row, cell) if self.notebook else row

    def segment(self, node: ast.AST) -> str:
        """A node's source text."""
        row, column, end_row, end_column = _extent(node)
        lines = [line.encode() for line in self.lines[row - 1 : end_row]]
        lines[-1] = lines[-1][:end_column]
        lines[0] = lines[0][column:]
        return b"\n".join(lines).decode()

    def edited(self, edits: Sequence[Edit]) -> bytes:
        """The whole file with these edits made, and every other byte as it was.

        An edit's "\\n" becomes the file's own line end. Overlapping edits raise `ValueError`, and
        text that the file's encoding cannot hold raises `SourceError`.
        """
        if self.notebook:
            return self.notebook.edited(edits)
        from jaxlint.project.files.splice import edit_python

        return edit_python(self.path, self.content, edits)

    def _column(self, row: int, offset: int) -> int:
        line = self.lines[row - 1]
        if line.isascii():
            return offset + 1
        return len(line.encode()[:offset].decode(errors="ignore")) + 1


def _extent(node: ast.AST) -> tuple[int, int, int, int]:
    row, column = getattr(node, "lineno", 1), getattr(node, "col_offset", 0)
    return row, column, getattr(node, "end_lineno", row), getattr(node, "end_col_offset", column)
