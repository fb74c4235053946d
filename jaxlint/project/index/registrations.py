"""Which top-level statements, in any module, add to a table, a dispatcher or a function's rules."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from jaxlint.project.digests import digest
from jaxlint.project.index.foreign import Statement
from jaxlint.project.index.hierarchy import Hierarchy
from jaxlint.project.index.imports import ImportGraph, Symbol, is_test_file

# How many calls may lie between a statement and the code that writes to the table.
_DEPTH = 3
# How many statements may add to one table; and how many may do so as in `rules[key] = rule`.
_MOST_STATEMENTS, _MOST_STORES = 200, 16


class Registrations:
    def __init__(self, graph: ImportGraph, hierarchy: Hierarchy) -> None:
        self._graph, self._hierarchy = graph, hierarchy
        self._tables: dict[Symbol, set[Symbol]] = {}
        self._stores: Counter[Symbol] = Counter()

    def into(self, table: Symbol) -> list[Statement]:
        return [] if self.is_too_large(table) else self._statements.get(table, [])

    def is_too_large(self, table: Symbol) -> bool:
        """Whether each importer would have to run much of the project to fill it."""
        count = len(self._statements.get(table, ()))
        return count > _MOST_STATEMENTS or self._stores[table] > _MOST_STORES

    def by_subclassing(self, table: Symbol) -> list[Symbol]:
        """The classes that an `__init_subclass__` enters in a table."""
        return self._subclasses.get(table, [])

    def counts(self, table: Symbol, registrar: str, main: str) -> bool:
        """Whether a file has added to a table, by the time that a module uses it."""
        return self._is_packaged(table, registrar) or registrar in self._graph.program(main)

    def answers(self) -> Iterator[tuple[str, object]]:
        runners = cache(lambda path: digest(repr(sorted(self._graph.run_by([path])))))
        for table in sorted({*self._statements, *self._subclasses}):
            classes, paths = self.by_subclassing(table), [path for path, _ in self.into(table)]
            others = {*paths, *(cls.path for cls in classes)} - {table.path}
            loose = [runners(path) for path in sorted(others) if not self._is_packaged(table, path)]
            yield table.name, (table, self.is_too_large(table), paths, classes, loose)

    def adds_to_itself(self, classes: list[Symbol], method: str) -> bool:
        """Whether a method of these classes, or one that it calls, adds to what `self` holds."""
        names = [method]
        for name in names:
            for path, cls in classes:
                self._graph.project.consult_definition(path, f"{cls}.{name}")
                if definition := self._graph.summary(path).definitions.get(f"{cls}.{name}"):
                    if any(one.partition(".")[0] == "self" for one in definition.mutates):
                        return True
                    own = (one[5:] for one in definition.references if one.startswith("self."))
                    names += [one for one in own if one not in names]
        return False

    def _is_packaged(self, table: Symbol, path: str) -> bool:
        package = self._graph.project.resolver.top_package(os.path.dirname(table.path))
        return package is not None and path.startswith(package) and not is_test_file(path)

    @cached_property
    def _subclasses(self) -> dict[Symbol, list[Symbol]]:
        found: dict[Symbol, list[Symbol]] = {}
        # The answer for each table covers these.
        with self._graph.project.logging(set(), set()):
            for base in self._hierarchy.defining("__init_subclass__"):
                for table in self._written_by(Symbol(base.path, f"{base.name}.__init_subclass__")):
                    found.setdefault(table, []).extend(self._hierarchy.descendants(base))
        return found

    @cached_property
    def _statements(self) -> dict[Symbol, list[Statement]]:
        found: dict[Symbol, list[Statement]] = {}
        for path in self._graph.project.files():
            for row, names in self._graph.summary(path).actions:
                for table in {table for name in names for table in self._affected(path, name)}:
                    found.setdefault(table, []).append((path, row))
                    is_store = any(name.endswith(".__setitem__") for name in names)
                    self._stores[table] += is_store and path != table.path
        return found

    def _affected(self, path: str, dotted: str) -> Iterator[Symbol]:
        symbol, rest = self._graph.resolve(path, dotted) or (Symbol("", ""), "")
        if symbol.path:
            definitions = self._graph.summary(symbol.path).definitions
            method = Symbol(symbol.path, f"{symbol.name}.{rest}")
            if definitions[symbol.name].kind != "class" and rest:
                yield symbol
            elif definitions[symbol.name].kind == "variable":
                # An object that is itself the decorator, as a dispatcher is.
                yield symbol
            else:
                yield from self._written_by(method if method.name in definitions else symbol)

    def _written_by(self, function: Symbol, depth: int = _DEPTH) -> set[Symbol]:
        """The top-level objects that a function, or one that it calls, adds to."""
        if function not in self._tables:
            tables = self._tables[function] = set()
            definition = self._graph.summary(function.path).definitions[function.name]
            owner = function.name.rpartition(".")[0]
            for dotted in definition.mutates:
                if owner and dotted.startswith("cls."):
                    tables.add(Symbol(function.path, owner))
                elif (found := self._graph.resolve(function.path, dotted)) and found[0].path:
                    tables.add(found[0])
            for dotted in definition.references if depth and definition.kind == "function" else ():
                found = self._graph.resolve(function.path, dotted)
                if found and found[0].path and not found[1]:
                    tables |= self._written_by(found[0], depth - 1)
        return self._tables[function]
