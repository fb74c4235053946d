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
        """Search in depth until a goal is met. No reference is followed twice, in any search."""
        known = self._known
        # Those that can lead back to the path, by order of visit, and where each cycle begins.
        unsettled: dict[Symbol, int] = {}
        cycles: list[int] = []
        path: list[tuple[int, Iterator[Symbol]]] = [(-1, iter([start]))]
        while path:
            place, pending = path[-1]
            symbol = next(pending, None)
            if symbol is None:
                path.pop()
                if cycles and cycles[-1] == place:
                    cycles.pop()
                    while len(unsettled) > place:
                        known[unsettled.popitem()[0]] = False
            elif symbol in unsettled:
                while cycles[-1] > unsettled[symbol]:
                    cycles.pop()
            elif known.get(symbol) or (symbol not in known and self._is_goal(symbol)):
                known |= dict.fromkeys([*unsettled, symbol], True)
                return
            elif not symbol.path:
                known[symbol] = False
            elif symbol not in known:
                cycles.append(unsettled.setdefault(symbol, len(unsettled)))
                # What lies outside the project has no path, and so is tried first.
                path.append((cycles[-1], iter(sorted(self._references.uses(symbol)))))
