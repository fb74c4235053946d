"""Which of the project's classes derive from which, and which define a method."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from jaxlint.project import consulted
from jaxlint.project.digests import digest
from jaxlint.project.index.imports import ImportGraph, Symbol


class Dispatch(NamedTuple):
    """A method that a call under a trace may reach, though nothing shows that it does."""

    cls: Symbol
    method: str
    # The kinds of tracer at work.
    kinds: int
    # By position or keyword: "array" or "tree" if it is traced, "guess" if it probably is, a flag,
    # None, or "unknown".
    arguments: tuple[tuple[int | str, str | bool | None], ...]
    # Nothing is known of the receiver, so the method's name is all there is to go by.
    by_name: bool = False


class Hierarchy:
    """It knows the classes at the top level of modules."""

    def __init__(self, graph: ImportGraph) -> None:
        self._graph = graph
        self._ancestors: dict[Symbol, list[Symbol]] = {}
        self._descendants: dict[Symbol, list[Symbol]] = {}
        self._overrides: dict[tuple[Symbol, str], list[Symbol]] = {}

    def bases(self, cls: Symbol) -> list[Symbol]:
        written = self._graph.summary(cls.path).bases.get(cls.name, ())
        found = (self._graph.resolve(cls.path, base) for base in written)
        return [base[0] for base in found if base and base[0].path and base[0] != cls]

    def ancestors(self, cls: Symbol) -> list[Symbol]:
        if cls not in self._ancestors:
            found = [cls]
            for known in found:
                found += [base for base in self.bases(known) if base not in found]
            self._ancestors[cls] = found[1:]
        return self._ancestors[cls]

    def descendants(self, cls: Symbol) -> list[Symbol]:
        self._graph.project.consult([consulted.descendants_of(cls.name)])
        return self._below(cls)

    def _below(self, cls: Symbol) -> list[Symbol]:
        if cls not in self._descendants:
            found, pending = {cls: None}, [cls]
            for known in pending:
                fresh = [child for child in self._children.get(known, ()) if child not in found]
                found |= dict.fromkeys(fresh)
                pending += fresh
            self._descendants[cls] = pending[1:]
        return self._descendants[cls]

    def overrides(self, cls: Symbol, method: str) -> list[Symbol]:
        """The classes below one that define a method again."""
        methods = self.defining(method)
        if (cls, method) not in self._overrides:
            defining = set(methods)
            below = self._below(cls) if defining else []
            self._overrides[cls, method] = [child for child in below if child in defining]
        return self._overrides[cls, method]

    def may_have(self, cls: Symbol, member: str) -> bool:
        """Whether a class, or one above or below it, defines a member."""
        family = {cls, *self.ancestors(cls), *self._below(cls)}
        return not family.isdisjoint([*self.having(member), *self.having("__getattr__")])

    def defining(self, method: str) -> list[Symbol]:
        self._graph.project.consult([consulted.owners_of(method)])
        return self._members[0].get(method, [])

    def having(self, member: str) -> list[Symbol]:
        """The classes that define a method or a variable of this name."""
        return [*self.defining(member), *self._members[1].get(member, ())]

    def answers(self) -> Iterator[tuple[str, object]]:
        lines: dict[Symbol, str] = {}
        for path in self._graph.project.files():
            for name in self._graph.summary(path).bases:
                cls = Symbol(path, name)
                line = lines[cls] = digest(repr((cls, self.bases(cls), self.ancestors(cls))))
                yield consulted.ancestors_of(name), line
                yield from ((consulted.descendants_of(up.name), line) for up in self.ancestors(cls))
        for kind, members in enumerate(self._members):
            for member, owners in members.items():
                yield consulted.owners_of(member), (kind, *map(lines.get, owners))

    @cached_property
    def _children(self) -> dict[Symbol, list[Symbol]]:
        found: dict[Symbol, list[Symbol]] = {}
        for path in self._graph.project.files():
            for name in self._graph.summary(path).bases:
                for base in self.bases(Symbol(path, name)):
                    found.setdefault(base, []).append(Symbol(path, name))
        return found

    @cached_property
    def _members(self) -> tuple[dict[str, list[Symbol]], ...]:
        """By name, the classes that have it as a method, and those that have it as a variable."""
        found: tuple[dict[str, list[Symbol]], ...] = {}, {}
        for path in self._graph.project.files():
            for name, definition in self._graph.summary(path).definitions.items():
                owner, _, member = name.partition(".")
                if member:
                    kind = found[definition.kind != "function"]
                    kind.setdefault(member, []).append(Symbol(path, owner))
        return found
