"""One file of a project: its text, its tree, and the places of its nodes."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from jaxlint.diagnostics import Edit, Span
from jaxlint.project.files.parsing import decode, parse, unify_newlines
from jaxlint.project.files.reading import SourceError, is_notebook

if TYPE_CHECKING:
    from jaxlint.project.files.marimo import Marimo
    from jaxlint.project.files.notebook import Notebook


class Source:
    """A parsed file. `content` is the whole file: bytes from disk, or an editor's text.

    `text` is the code that `tree` was parsed from, with every line end turned to "\\n". For a
    notebook that is all its code cells with magics masked, while spans count within a cell.
    `errors` has an entry for each cell that does not parse, and that `tree` therefore lacks.
    """

    def __init__(self, path: str, content: bytes | str) -> None:
        self.path = path
        self.content = content
        self.notebook: Notebook | None = None
        self.marimo: Marimo | None = None
        self.errors: list[SourceError] = []
        if is_notebook(path):
            from jaxlint.project.files.notebook import Notebook

            self.notebook = notebook = Notebook(path, content)
            self.text, self.tree, self.errors = notebook.text, notebook.tree, notebook.errors
        else:
            self.text = unify_newlines(decode(path, content))
            self.tree = parse(path, self.text)
            if "import marimo" in self.text:
                self._read_as_marimo()

    def _read_as_marimo(self) -> None:
        from jaxlint.project.files.marimo import Marimo, app_of

        if app := app_of(self.tree):
            self.marimo = Marimo(self.tree, app)
            for call in self.marimo.unparsable:
                span = self.span(call.func)
                message = "marimo saved this cell as text, since it has a syntax error"
                self.errors.append(SourceError(message, span, self.line(span.row)))

    @cached_property
    def shown(self) -> set[ast.stmt]:
        """The statement that ends each cell, whose value a notebook displays."""
        if self.notebook:
            return {*{self.notebook.locate(s.lineno)[1]: s for s in self.tree.body}.values()}
        return {cell.body[-1] for cell in self.marimo.cells if cell.body} if self.marimo else set()

    @cached_property
    def unread(self) -> str:
        """The code of the cells that do not parse."""
        if self.notebook:
            return "\n".join(self.notebook.cells[error.span.cell or 0] for error in self.errors)
        return "\n".join(map(self.segment, self.marimo.unparsable if self.marimo else ()))

    @cached_property
    def lines(self) -> list[str]:
        """The lines of `text`, which the tree's line numbers index."""
        return self.text.split("\n")

    def line(self, row: int, cell: int | None = None) -> str:
        """The line that a span's row names, as the user wrote it."""
        if self.notebook:
            return self.notebook.line(row, cell)
        return self.lines[row - 1] if 0 < row <= len(self.lines) else ""

    def prompt(self, row: int, cell: int | None) -> str:
        """The `>>> ` or the like that opens a line of pasted code, and that `text` lacks."""
        return self.notebook.prompt(row, cell) if self.notebook else ""

    def span(self, node: ast.AST) -> Span:
        row, column, end_row, end_column = _extent(node)
        start, end = self._column(row, column), self._column(end_row, end_column)
        return self.place(row, start, end_row, end)

    def place(self, row: int, column: int, end_row: int, end_column: int) -> Span:
        """The span of a stretch of `text`, given in its rows and in characters from 1."""
        if self.notebook:
            return self.notebook.place(row, column, end_row, end_column)
        return Span(self.path, row, column, end_row, end_column)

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
