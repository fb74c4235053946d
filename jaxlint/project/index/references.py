"""Which definitions can lead to something outside the project, through the names that they use."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from jaxlint.project.index.hierarchy import Hierarchy
from jaxlint.project.index.imports import ImportGraph, Symbol


class References:
    """A class stands for all its members, since whoever has an instance may use any of them."""

    def __init__(self, graph: ImportGraph, hierarchy: Hierarchy) -> None:
        self._graph, self._hierarchy = graph, hierarchy
        self._uses: dict[Symbol, list[Symbol]] = {}
        self._members: dict[str, dict[str, list[str]]] = {}

    def uses(self, symbol: Symbol) -> list[Symbol]:
        if symbol not in self._uses:
            self._uses[symbol] = list(dict.fromkeys(self._find_uses(symbol)))
        return self._uses[symbol]

    def _find_uses(self, symbol: Symbol) -> Iterator[Symbol]:
        path, name = symbol
        definitions = self._graph.summary(path).definitions
        if name not in definitions:
            return
        owner = name.rpartition(".")[0]
        for dotted in definitions[name].references:
            first, _, rest = dotted.partition(".")
            if owner and first in ("self", "cls", "") and rest:
                yield from self._member(Symbol(path, owner), rest.partition(".")[0])
            elif found := self._graph.resolve(path, dotted):
                yield found[0]
        yield from (Symbol(path, member) for member in self._members_of(path).get(name, ()))

    def _member(self, cls: Symbol, name: str) -> Iterator[Symbol]:
        for one in (cls, *self._hierarchy.ancestors(cls), *self._hierarchy.overrides(cls, name)):
            if f"{one.name}.{name}" in self._graph.summary(one.path).definitions:
                yield Symbol(one.path, f"{one.name}.{name}")

    def _members_of(self, path: str) -> dict[str, list[str]]:
        if path not in self._members:
            found = self._members[path] = {}
            for name in self._graph.summary(path).definitions:
                if "." in name:
                    found.setdefault(name.partition(".")[0], []).append(name)
        return self._members[path]


class Reach:
    """Whether a definition leads to one of the things that `is_goal` picks out."""

    def __init__(self, references: References, is_goal: Callable[[Symbol], bool]) -> None:
        self._references, self._is_goal = references, is_goal
        self._known: dict[Symbol, bool] = {}

    def __call__(self, symbol: Symbol) -> bool:
        if symbol not in self._known:
            self._explore(symbol)
        return self._known[symbol]

    def _explore(self, start: Symbol) -> None:
        """Settle all that can be reached from here, so that each reference is followed once."""
        users: dict[Symbol, list[Symbol]] = {start: []}
        pending, leading = [start], []
        for symbol in pending:
            if self._known.get(symbol) or (symbol not in self._known and self._is_goal(symbol)):
                leading.append(symbol)
            elif symbol not in self._known and symbol.path:
                for used in self._references.uses(symbol):
                    if used not in users:
                        pending.append(used)
                    users.setdefault(used, []).append(symbol)
        self._known |= dict.fromkeys(pending, False)
        for symbol in leading:
            if not self._known[symbol]:
                self._known[symbol] = True
                leading += users[symbol]
