"""The project's functions and classes, as syntax, by the names that code calls them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.project.consulted import ancestors_of
from jaxlint.project.index.imports import Symbol, is_test_file
from jaxlint.project.index.index import Index
from jaxlint.project.index.summary import Definition, dotted
from jaxlint.project.nodes import Def, last_name, nested_statements

# A call that may reach more methods than this is as good as unseen.
_MAX_OVERRIDES = 6


class Code(NamedTuple):
    """A top-level function, a method, or with a module's tree for its `node`, the top level."""

    symbol: Symbol
    node: Def | ast.Module

    @property
    def owner(self) -> Symbol | None:
        name = self.symbol.name.rpartition(".")[0]
        return Symbol(self.symbol.path, name) if name else None

    def is_under(self, *decorators: str) -> bool:
        return any(last_name(d) in decorators for d in getattr(self.node, "decorator_list", ()))


class Catalogue:
    """Whatever it consults is logged as read, so that a result which rests on it can be cached."""

    def __init__(self, index: Index) -> None:
        self.graph, self.hierarchy = index.graph, index.hierarchy
        self.project = index.graph.project
        self._nodes: dict[str, dict[str, list[ast.stmt]]] = {}

    def resolve(self, path: str, name: str) -> tuple[Symbol, str] | None:
        return self.graph.consult(path, name)

    def consult(self, symbol: Symbol) -> None:
        self.project.consult_definition(*symbol)

    def outside(self, path: str, node: ast.AST) -> str:
        """The dotted name outside the project that an expression spells, or ""."""
        found = self.resolve(path, dotted(node)) if is_dotted(node) else None
        return found[0].name if found and not found[0].path else ""

    def definition(self, symbol: Symbol) -> Definition | None:
        self.consult(symbol)
        return self.graph.summary(symbol.path).definitions.get(symbol.name)

    def is_class(self, symbol: Symbol) -> bool:
        return bool(symbol.path) and symbol.name in self.graph.summary(symbol.path).bases

    def class_named(self, path: str, name: str) -> Symbol | None:
        found = self.resolve(path, name)
        return found[0] if found and not found[1] and self.is_class(found[0]) else None

    def code(self, symbol: Symbol) -> Code | None:
        written = self.statements(symbol)
        real = [
            n for n in written if isinstance(n, Def) and not Code(symbol, n).is_under("overload")
        ]
        return Code(symbol, real[0]) if len(real) == 1 else None

    def assigned(self, symbol: Symbol) -> ast.expr | None:
        """The value of a variable that its module's top level assigns once."""
        written = self.statements(symbol)
        return getattr(written[0], "value", None) if len(written) == 1 else None

    def statements(self, symbol: Symbol) -> list[ast.stmt]:
        self.consult(symbol)
        source = self.project.try_source(symbol.path)
        if symbol.path not in self._nodes:
            found = self._nodes[symbol.path] = {}
            for name, node in _bindings(source.tree.body if source else [], ""):
                found.setdefault(name, []).append(node)
        return self._nodes[symbol.path].get(symbol.name, [])

    def member(self, cls: Symbol, name: str) -> Symbol | None:
        """Where a class, or its nearest ancestor, defines a name."""
        members = (Symbol(c.path, f"{c.name}.{name}") for c in self.lineage(cls))
        return next((member for member in members if self.definition(member)), None)

    def bases(self, cls: Symbol) -> list[Symbol]:
        self.project.consult([ancestors_of(cls.name)])
        return self.hierarchy.bases(cls)

    def lineage(self, cls: Symbol) -> list[Symbol]:
        self.project.consult([ancestors_of(cls.name)])
        return [cls, *self.hierarchy.ancestors(cls)]

    def methods(self, cls: Symbol, name: str) -> list[Code]:
        """What a call of a method may run; nothing if that cannot be told."""
        below = [c for c in self.hierarchy.overrides(cls, name) if not is_test_file(c.path)]
        if len(below) > _MAX_OVERRIDES:
            return []
        found = (self.member(one, name) for one in (cls, *below))
        codes = (self.code(symbol) for symbol in found if symbol)
        return [code for code in codes if code and not _is_a_stub(code.node)]


def is_dotted(node: ast.AST) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name)


def _bindings(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, ast.stmt]]:
    for node in body:
        if isinstance(node, (Def, ast.ClassDef)):
            yield prefix + node.name, node
            if isinstance(node, ast.ClassDef) and not prefix:
                yield from _bindings(node.body, f"{node.name}.")
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from ((prefix + t.id, node) for t in targets if isinstance(t, ast.Name))
        else:
            yield from _bindings(nested_statements(node), prefix)


def _is_a_stub(node: Def | ast.Module) -> bool:
    return all(
        isinstance(statement, (ast.Pass, ast.Raise))
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        for statement in node.body
    )
