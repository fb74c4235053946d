"""What jaxlint reports: findings, their places and their fixes."""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import ast

Severity = Literal["error", "warning"]
Applicability = Literal["safe", "unsafe"]
# A file, a cell, a row and a column, which sort in the order of the text.
Place = tuple[str, int, int, int]


class JaxlintError(Exception):
    """jaxlint cannot do what was asked; the message says why, and the command exits 2."""


class Location(NamedTuple):
    row: int
    column: int


class Span(NamedTuple):
    """A stretch of one file, or of one notebook cell.

    The path is absolute. Everything counts from 1, columns in characters; the end is exclusive.
    """

    path: str
    row: int
    column: int
    end_row: int
    end_column: int
    cell: int | None = None

    @property
    def start(self) -> Place:
        return self.path, self.cell or 0, self.row, self.column

    @property
    def end(self) -> Place:
        return self.path, self.cell or 0, self.end_row, self.end_column


class Note(NamedTuple):
    """One step on the way from a transform's parameter to a fault."""

    span: Span
    message: str


class Step(NamedTuple):
    """One change that a fix plans. `jaxlint.rewrite` knows the actions and turns them to text."""

    action: str
    span: Span
    text: str


class Edit(NamedTuple):
    """Text that replaces a span."""

    span: Span
    content: str


class Fix(NamedTuple):
    """A repair, applied whole or not at all."""

    applicability: Applicability
    message: str
    steps: tuple[Step, ...]
    # What may change for the callers of `jit`, which a comparison of its results cannot show.
    beyond_proof: str = ""
    # The codemod that planned it.
    origin: str = ""
    # Other repairs of the same fault, the best first, for when this one does not hold.
    others: tuple["Fix", ...] = ()


class Draft(NamedTuple):
    """A check's wording of a fault. Its severity, trace and fix come from elsewhere."""

    message: str
    label: str
    help: str
    # The part of the event's site to mark, if not all of it.
    node: "ast.AST | None" = None


class Finding(NamedTuple):
    """One fault. The public fields are those that the JSON report has, under the same names."""

    code: str
    severity: Severity
    message: str
    span: Span
    trace: tuple[Note, ...] = ()
    # A few words to print beside the marked span.
    label: str = ""
    help: str = ""
    # The name of the exception that JAX would raise, if it would.
    raises: str = ""
    # For each analysed module that reaches the fault, its last line on the way there.
    anchors: tuple[Span, ...] = ()
    fix: Fix | None = None

    @property
    def filename(self) -> str:
        return self.span.path

    @property
    def cell(self) -> int | None:
        return self.span.cell

    @property
    def location(self) -> Location:
        return Location(self.span.row, self.span.column)

    @property
    def end_location(self) -> Location:
        return Location(self.span.end_row, self.span.end_column)
