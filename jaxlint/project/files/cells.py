"""A notebook's code cells as one Python module, and the way back from its rows to theirs."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate

from jaxlint.diagnostics import Edit, Span
from jaxlint.project.files import magics, parsing, prompts, reading
from jaxlint.project.files.reading import SourceError

# IPython lets a whole cell be indented.
_OPENER = "if True:\n"
_BINDING = re.compile(r"(?:async +)?(?:def|class) +(\w+)|(\w+(?: *, *\w+)*+) *(?::[^=]*)?=(?!=)")


class Cells:
    """`text` is the cells in order, without prompts and magics, and with a blank line after each.

    A cell that does not parse has an entry in `errors`. All that `text` keeps of it is its imports,
    and that the names which it assigns are unknown.
    """

    def __init__(self, path: str, sources: Mapping[int, str]) -> None:
        self.path = path
        self.errors: list[SourceError] = []
        self._lines = {n: parsing.unify_newlines(text).split("\n") for n, text in sources.items()}
        self._prompts = {n: prompts.found_in("\n".join(own)) for n, own in self._lines.items()}
        self._numbers = list(sources)
        codes = {number: self._code(number) for number in sources}
        if (tree := self._joined(codes)) is None:
            self._joined({number: self._checked(number, code) for number, code in codes.items()})
        self.tree = tree or parsing.parse(path, self.text)

    def locate(self, text_row: int) -> tuple[int, int | None]:
        """The row within its cell, and that cell, for a row of `text`."""
        if not self._numbers:
            return text_row, None
        number = self._numbers[max(bisect_right(self._tops, text_row) - 1, 0)]
        return max(text_row - self._starts[number] + 1, 1), number

    def text_row(self, row: int, cell: int | None) -> int:
        return self._starts.get(cell or 0, 1) + row - 1

    def place(self, row: int, column: int, end_row: int, end_column: int) -> Span:
        """The span of a stretch of `text`."""
        first, cell = self.locate(row)
        last = first + end_row - row
        column += len(self.prompt(first, cell))
        return Span(self.path, first, column, last, end_column + len(self.prompt(last, cell)), cell)

    def line(self, row: int, cell: int | None) -> str:
        return "".join(self._lines.get(cell or 0, [])[max(row - 1, 0) : row])

    def prompt(self, row: int, cell: int | None) -> str:
        return "".join(self._prompts.get(cell or 0, [])[max(row - 1, 0) : row])

    def prompted(self, edit: Edit) -> Edit:
        """An edit that keeps a pasted cell's lines behind their prompts."""
        span, content = edit
        own = self._prompts.get(span.cell or 0)
        if not own:
            return edit
        first, last = self.prompt(span.row, span.cell), self.prompt(span.end_row, span.cell)
        span = span._replace(
            column=max(span.column, len(first) + 1), end_column=max(span.end_column, len(last) + 1)
        )
        return Edit(span, prompts.added_to(content, first))

    def _code(self, number: int) -> str:
        lines = self._lines[number]
        if own := self._prompts[number]:
            lines = [line[len(prompt) :] for line, prompt in zip(lines, own, strict=True)]
        return magics.mask("\n".join(lines))

    def _joined(self, codes: Mapping[int, str]) -> ast.Module | None:
        """Lay the cells out. Returns their tree, if each of them is whole."""
        pieces = [f"{_opener(code)}{code}\n\n" for code in codes.values()]
        # The row of `text` at which each cell's piece begins, and the one with its first line.
        self._tops = list(accumulate((piece.count("\n") for piece in pieces[:-1]), initial=1))
        self._starts = {
            number: top + bool(_opener(code))
            for (number, code), top in zip(codes.items(), self._tops, strict=False)
        }
        self.text = "".join(pieces)
        if len(self.text) > reading.MAX_CODE:
            raise reading.too_large(self.path, reading.MAX_CODE)
        if self.errors:
            return None
        try:
            tree = parsing.parse(self.path, self.text)
        except SourceError:
            return None
        # A bracket, a string or a decorator may be left open in one cell and completed in another.
        for node in tree.body:
            first = getattr(node, "decorator_list", None) or [node]
            if self.locate(first[0].lineno)[1] != self.locate(node.end_lineno or 0)[1]:
                return None
        return tree

    def _checked(self, number: int, code: str) -> str:
        opener = _opener(code)
        try:
            parsing.parse(self.path, opener + code.rstrip("\n"))
        except SourceError as error:
            row = max(error.span.row - bool(opener), 1)
            shift = len(self.prompt(row, number))
            span = Span(
                self.path,
                row,
                error.span.column + shift,
                row,
                error.span.end_column + shift,
                number,
            )
            self.errors.append(SourceError(error.message, span, self.line(row, number)))
            return "\n".join(map(_remnant, code.split("\n")))
        return code


def _opener(code: str) -> str:
    first = re.search(r"^([ \t]*+)[^#\s]", code, re.MULTILINE)
    return _OPENER if first and first[1] else ""


def _remnant(line: str) -> str:
    """What stands for one line of a cell that does not parse."""
    if line.startswith(("import ", "from ")):
        kept = line.partition(";")[0]
    elif binding := _BINDING.match(line):
        kept = f"{binding[1] or binding[2]} = {magics.UNKNOWN}"
    else:
        return ""
    return kept if magics.parses(kept) else ""
