"""Finds the names that JAX has dropped. This needs no values, only the imports."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

from jaxlint.engine.frame import Frame
from jaxlint.events import Removal, RemovedName
from jaxlint.models.tables import removals, removed_words
from jaxlint.project.nodes import first_row
from jaxlint.project.source import Source

_IMPORT = re.compile(r" jax\b(?:[\w.]* +import +\([^)]*|[^\n]*)")
_WORD = re.compile(r"\w+")
_CHAIN = re.compile(r"[\w.]+")
_FALLBACK_EXCEPTIONS = (
    "ImportError",
    "ModuleNotFoundError",
    "AttributeError",
    "Exception",
    "TypeError",
)


def find_removed(frame: Frame, source: Source) -> None:
    rows = _suspect_rows(source.text) if "jax" in source.text else []
    if rows:
        _Search(frame, source, rows).block(source.tree.body, {})


def _suspect_rows(text: str) -> list[int]:
    """The lines that may hold a removed name, so that the rest need not be visited."""
    words, positions, aliases = removed_words(), [], {"jax"}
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


class _Search:
    def __init__(self, frame: Frame, source: Source, rows: list[int]) -> None:
        self._frame = frame
        self._source = source
        self._rows = rows
        # The removed modules whose import is reported, which covers their uses.
        self._imported: set[str] = set()

    def block(self, body: list[ast.stmt], names: dict[str, str]) -> None:
        for statement in body:
            self._visit(statement, names)

    def _visit(self, node: ast.AST, names: dict[str, str]) -> None:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            self._import(node, names)
            return
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.pop(node.id, None)
        if not self._is_suspect(node) or _is_compatibility_code(node):
            return
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            shadowed = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
            names = {name: full for name, full in names.items() if name not in shadowed}
        if isinstance(node, ast.Attribute) and self._report(
            node, _dotted(node, names), "AttributeError"
        ):
            return
        if isinstance(node, ast.Call) and (callee := _dotted(node.func, names)):
            for keyword in node.keywords:
                self._report(keyword, f"{callee}({keyword.arg}=)", "TypeError")
        for field, value in ast.iter_fields(node):
            if field not in ("annotation", "returns") or not self._defers_annotations():
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        self._visit(child, names)

    def _import(self, node: ast.Import | ast.ImportFrom, names: dict[str, str]) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                full, bound = alias.name, alias.asname or alias.name.partition(".")[0]
                meaning = full if alias.asname else bound
            else:
                full = meaning = f"{'.' * node.level}{node.module}.{alias.name}"
                bound = alias.asname or alias.name
            names.pop(bound, None)
            if full.partition(".")[0] == "jax":
                gone = any(self._report(alias, prefix, "ImportError") for prefix in _prefixes(full))
                if not gone or meaning != full:
                    names[bound] = meaning

    def _report(self, node: ast.AST, name: str, raises: str) -> bool:
        removal: Removal | None = removals().get(name)
        if removal is None:
            return False
        if isinstance(node, ast.alias):
            self._imported.add(name)
        elif name in self._imported:
            return True
        version = self._frame.run.jax_version
        still_there = version is not None and version < removal.removed
        event = RemovedName(removal, version, "" if still_there else raises)
        self._frame.emit(node, event)
        return True

    def _is_suspect(self, node: ast.AST) -> bool:
        last = getattr(node, "end_lineno", None)
        if last is None:
            return True
        index = bisect_right(self._rows, last)
        return index > 0 and self._rows[index - 1] >= first_row(node)

    def _defers_annotations(self) -> bool:
        return self._source.has("from __future__ import annotations")


def _is_compatibility_code(node: ast.AST) -> bool:
    """Code that chooses between releases names the old spelling on purpose."""
    if isinstance(node, ast.Try):
        caught = " ".join(ast.unparse(h.type) if h.type else "Exception" for h in node.handlers)
        return any(name in caught for name in _FALLBACK_EXCEPTIONS)
    if isinstance(node, ast.BoolOp):
        return any(getattr(getattr(v, "func", None), "id", "") == "hasattr" for v in node.values)
    if isinstance(node, (ast.If, ast.IfExp)):
        return (
            re.search(
                r"version|hasattr|getattr|type_checking|jax_[a-z_]*\d",
                ast.unparse(node.test).lower(),
            )
            is not None
        )
    return False


def _dotted(node: ast.expr, names: dict[str, str]) -> str:
    if isinstance(node, ast.Attribute):
        base = _dotted(node.value, names)
        return base and f"{base}.{node.attr}"
    return names.get(node.id, "") if isinstance(node, ast.Name) else ""


def _prefixes(name: str) -> Iterator[str]:
    """A dotted name, and then each module that holds it."""
    while "." in name:
        yield name
        name = name.rpartition(".")[0]


def _rows_at(text: str, positions: list[int]) -> list[int]:
    """The rows, in order, on which some offsets into a text lie."""
    rows, row, seen = [], 1, 0
    for position in sorted(positions):
        row, seen = row + text.count("\n", seen, position), position
        rows.append(row)
    return rows
