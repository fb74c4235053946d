"""The cells that a kernel has run, arranged as the one program that gives its present state.

People run a cell again and again while they change it. Every run in order would keep faults that
have been mended, and the last run of each cell alone would lose what the kernel still holds.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from jaxlint.project.files import parsing
from jaxlint.project.files.cells import Cells
from jaxlint.project.files.reading import SourceError
from jaxlint.project.index.summary import dotted
from jaxlint.project.nodes import Definition, first_row, nested_statements
from jaxlint.project.outline import Outline

# Calls such as `register_pytree_node(...)`, `f.defvjp(...)` and `jax.config.update(...)`.
_LASTING = re.compile(r"register|\.def(?:jvp|vjp|_)|config\.update")
_RESET = re.compile(r"^[ \t]*%reset(?:[ \t]+-[fs])*[ \t]*$", re.MULTILINE)


class Statement(NamedTuple):
    rows: range
    # The names that it gives a new value, and those whose objects it may change besides.
    binds: frozenset[str]
    changes: frozenset[str]
    reads: frozenset[str]
    # Equal for two statements of which the later is a new version of the earlier; or "".
    role: str
    # It leaves something in the kernel, as opposed to a call that is made for its output.
    lasts: bool


class Cell:
    """One run of a cell. Raises `SourceError` if it does not parse, and so has not run."""

    def __init__(self, count: int, source: str, identity: str | None) -> None:
        self.count, self.source = count, source
        # The front end's name for the cell, if it gives any.
        self.identity = identity
        # What its runs share, whether or not they have an identity.
        self.lineage = count
        # The notebook has lost this code, though the kernel may still hold what it made.
        self.is_gone = False
        cells = Cells("", {1: source})
        if cells.errors:
            raise cells.errors[0]
        body = cells.tree.body
        if cells.text_row(1, 1) > 1:
            body = nested_statements(body[0])  # The whole cell is indented.
        self.statements = [_statement(node, cells) for node in body]
        self._dropped: set[int] = set()

    @property
    def code(self) -> str:
        """The source, with empty lines for the statements that no longer count."""
        dropped = self._dropped.difference(*(statement.rows for statement in self.statements))
        lines = parsing.unify_newlines(self.source).split("\n")
        return "\n".join("" if row in dropped else line for row, line in enumerate(lines, 1))

    @property
    def counts(self) -> bool:
        """Whether anything in it bears on the findings; a comment may silence them all."""
        return bool(self.statements) or ("noqa" in self.source and not self.is_gone)

    def drop(self, statements: Iterable[Statement]) -> None:
        for statement in list(statements):
            self.statements.remove(statement)
            self._dropped.update(statement.rows)


class History:
    def __init__(self) -> None:
        self.cells: list[Cell] = []

    def delete(self, identities: Collection[str]) -> None:
        for cell in self.cells:
            if cell.identity is not None and cell.identity in identities:
                _retire(cell)

    def add(self, count: int, source: str, identity: str | None) -> Cell | None:
        """Note a run. None if the cell does not parse."""
        try:
            new = Cell(count, source, identity)
        except SourceError:
            return None
        if _RESET.search(source):
            self.cells.clear()
        old = next((cell for cell in reversed(self.cells) if _is_rerun(cell, new)), None)
        if old is not None:
            new.lineage = old.lineage
            place = self.cells.index(old)
            if _fits_in_place(old, new, self.cells[place + 1 :], self.cells):
                self.cells[place] = new
                return new
            _retire(old)
        for cell in self.cells:
            if cell.identity is None:
                cell.drop(one for one in cell.statements if _is_replaced(one, cell, new))
        self.cells = [cell for cell in (*self.cells, new) if cell.counts]
        return new


def _statement(node: ast.stmt, cells: Cells) -> Statement:
    outline = Outline(ast.Module([node], []))
    inner = list(ast.walk(node))
    names = [one for one in inner if isinstance(one, ast.Name)]
    stored = {name.id for name in names if not isinstance(name.ctx, ast.Load)}
    reads = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    if isinstance(node, Definition):
        binds, role = {node.name}, "definition"
        reads -= stored.union([node.name], (one.arg for one in inner if isinstance(one, ast.arg)))
    else:
        reads |= {getattr(o.target, "id", "") for o in inner if isinstance(o, ast.AugAssign)}
        binds = stored | (outline.statements.keys() - reads)
        call = node.value if isinstance(node, ast.Assign) else None
        role = dotted(call) if binds and isinstance(call, ast.Call) else ""
    first, last = cells.locate(first_row(node))[0], cells.locate(node.end_lineno or 0)[0]
    changes = frozenset([*binds, *outline.statements, *outline.mutators])
    call = node.value if isinstance(node, ast.Expr) else None
    registers = isinstance(call, ast.Call) and _LASTING.search(dotted(call))
    lasts = bool(binds or outline.statements or outline.stars or registers)
    rows = range(first, last + 1)
    return Statement(rows, frozenset(binds), changes, frozenset(reads), role, lasts)


def _is_rerun(old: Cell, new: Cell) -> bool:
    if old.is_gone:
        return False
    return old.source == new.source if old.identity is None else old.identity == new.identity


def _fits_in_place(old: Cell, new: Cell, later: list[Cell], cells: list[Cell]) -> bool:
    """Whether the new run means the same where the old one stands, ahead of the `later` cells."""
    before, after = (set[str]().union(*(s.binds for s in c.statements)) for c in (old, new))
    # A name that the new run no longer binds lives on, and `x = f(x)` builds on the old run.
    bound = set[str]()
    for statement in new.statements:
        if statement.role != "definition" and (statement.reads & before) - bound:
            return False
        bound |= statement.binds
    if not before <= after:
        return False
    needs: dict[str, set[str]] = {}
    for statement in (one for cell in cells if cell is not old for one in cell.statements):
        for name in statement.changes:
            needs.setdefault(name, set()).update(statement.reads)
    used = after.union(*(statement.reads for statement in new.statements))
    pending = list(used - after)
    while pending:
        fresh = needs.pop(pending.pop(), set()) - used
        used |= fresh
        pending += fresh
    return all(used.isdisjoint(s.changes) for cell in later for s in cell.statements)


def _retire(cell: Cell) -> None:
    """Keep of a cell only what it has left in the kernel."""
    cell.identity, cell.is_gone = None, True
    cell.drop(one for one in cell.statements if not one.lasts)


def _is_replaced(old: Statement, cell: Cell, new: Cell) -> bool:
    """Whether the new cell makes an earlier statement obsolete, without building on it."""
    left = set(old.binds)
    for statement in new.statements:
        if statement.role != "definition" and statement.reads & left:
            return False
        if cell.is_gone or (old.role and old.role == statement.role):
            left -= statement.binds
    return bool(old.binds) and not left
