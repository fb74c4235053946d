"""Cuts a file into the parts that an analysis can depend on, so that an edit can be confined."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from itertools import compress, count
from typing import Any

from jaxlint.project.consulted import body_of
from jaxlint.project.digests import digest
from jaxlint.project.files.source import Source
from jaxlint.project.nodes import Def, Definition, assigned_names, first_row, imported_names

REGISTERS_A_PYTREE = "register_pytree"
# For each part: its name, or "" if it may bear on any; a digest of its code; its first row; and
# for each row from there on, "1" if that holds some of its code.
Layout = Sequence[Sequence[Any]]


def layout_of(source: Source) -> Layout:
    if source.notebook:
        return ()
    cutter = _Cutter(source)
    for statement in source.tree.body:
        cutter.cut(statement)
    return cutter.parts


def changed_parts(old: Layout, new: Layout) -> set[str]:
    """The names of those that were added, changed or removed; "" too if the rest was reordered."""
    before, after = _by_name(old), _by_name(new)
    names = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    kept = [[part[1] for part in layout if part[0] not in names] for layout in (old, new)]
    return names if kept[0] == kept[1] else names | {""}


def rows_of(parts: Iterable[Sequence[Any]]) -> list[int]:
    return [row for *_, first, mask in parts for row in compress(count(first), map(int, mask))]


def _by_name(layout: Layout) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, text, *_ in layout:
        found.setdefault(name, []).append(text)
    return found


class _Cutter:
    def __init__(self, source: Source) -> None:
        self.parts: list[tuple[str, str, int, str]] = []
        # By row. None once a line is in a part, or is known not to count.
        self._lines: list[str | None] = [None, *source.text.split("\n")]
        self._defined: set[str] = set()

    def cut(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias, name, meaning in imported_names(node):
                self.parts.append((name.strip("*"), digest(f"{alias.name} {meaning}"), 0, ""))
        elif not _is_a_remark(node):
            if isinstance(node, Definition):
                self._cut_bodies(node, "")
            names = _names_of(node)
            self._defined.update(names)
            text, mask = self._code(first_row(node), node.end_lineno or 0)
            # What stands under `@table.register` is a part of that table too.
            names += (name for name in _receivers(node) if name in self._defined)
            self.parts += ((name, text, first_row(node), mask) for name in names)

    def _cut_bodies(self, node: Definition, prefix: str) -> None:
        for statement, following in zip(node.body, [*node.body[1:], None], strict=True):
            if isinstance(statement, Def) and isinstance(node, ast.ClassDef):
                self._cut_bodies(statement, node.name + ".")
            elif _is_a_remark(statement) and self._begins_its_line(statement):
                first, last = statement.lineno, statement.end_lineno or 0
                if following is None or following.lineno > last:
                    self._lines[first : last + 1] = ["doc", *[None] * (last - first)]
        first, last = first_row(node.body[0]), node.end_lineno or 0
        is_apart = self._lines[first] == "doc" or self._begins_its_line(node.body[0])
        # A method that registers a pytree tells something of its class, even if it is not run.
        if isinstance(node, Def) and is_apart and REGISTERS_A_PYTREE not in self._text(first, last):
            text, mask = self._code(first, last)
            self.parts.append((body_of(prefix + node.name), text, first, mask))
            self._lines[first : last + 1] = [None] * len(mask)

    def _begins_its_line(self, node: ast.stmt) -> bool:
        return not (self._lines[first_row(node)] or "")[: node.col_offset].strip()

    def _text(self, first: int, last: int) -> str:
        return "\n".join(filter(None, self._lines[first : last + 1]))

    def _code(self, first: int, last: int) -> tuple[str, str]:
        lines = self._lines[first : last + 1]
        whole = self._text(first, last)
        if '"""' in whole or "'''" in whole or "\\\n" in whole:
            # A line that is blank, or looks like a comment, may lie in a string.
            counts = [line is not None for line in lines]
        else:
            counts = [line is not None and line.lstrip()[:1] not in "#" for line in lines]
        text = "\n".join(line or "" for line in compress(lines, counts))
        return digest(text), "".join(["01"[one] for one in counts])


def _is_a_remark(node: ast.stmt) -> bool:
    value = node.value if isinstance(node, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def _names_of(node: ast.stmt) -> list[str]:
    if isinstance(node, Definition):
        return [node.name]
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    is_plain = targets and all(isinstance(target, ast.Name) for target in targets)
    return assigned_names(node) if is_plain else [""]


def _receivers(node: ast.stmt) -> list[str]:
    decorators = (getattr(one, "func", one) for one in getattr(node, "decorator_list", ()))
    owners = (getattr(decorator, "value", None) for decorator in decorators)
    return [owner.id for owner in owners if isinstance(owner, ast.Name)]
