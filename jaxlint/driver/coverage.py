"""Tells which functions were analysed under a trace, and where the trail to the others was lost."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from jaxlint.diagnostics import Note, Span
from jaxlint.driver.report import Report
from jaxlint.engine.core.usage import BUILDERS
from jaxlint.models.goals import computes_with_jax
from jaxlint.project.index.imports import Symbol, is_test_file
from jaxlint.project.index.index import Index

# How many callers above a function are searched for one that was traced.
_MAX_CALLERS = 200


class Covered(NamedTuple):
    """A top-level function or a method."""

    name: str
    span: Span
    # "guessed": traced only on paths that are in doubt, so that a fault in it is a warning.
    status: Literal["traced", "guessed", "unreached"]
    # If it is unreached: the nearest place on the way to it, and what would help.
    lost: Note | None = None
    help: str = ""


class Coverage:
    def __init__(self, index: Index, report: Report) -> None:
        self._index, self._graph = index, index.graph
        self._traced, self._guessed = set(report.traced), set(report.perhaps_traced)
        self._unfollowed: dict[str, list[Note]] = {}
        for note in [*report.unfollowed, *report.exhausted]:
            self._unfollowed.setdefault(note.span.path, []).append(note)
        self._users: dict[str, list[Symbol]] = {}
        for path in self._graph.project.files():
            for name, definition in self._graph.summary(path).definitions.items():
                # An attribute keeps its dot.
                for word in {"".join(one.rpartition(".")[1:]) for one in definition.references}:
                    self._users.setdefault(word, []).append(Symbol(path, name))

    def of(self, files: Sequence[str]) -> list[Covered]:
        """Those that were traced or compute with JAX. Tests are callers, and are not counted."""
        found = []
        for path in files:
            definitions = {} if is_test_file(path) else self._graph.summary(path).definitions
            for name, definition in definitions.items():
                symbol = Symbol(path, name)
                if definition.kind != "function":
                    continue
                if self._key(symbol) in self._traced:
                    found.append(Covered(name, self._span(symbol), "traced"))
                elif self._key(symbol) in self._guessed:
                    found.append(Covered(name, self._span(symbol), "guessed"))
                elif computes_with_jax(self._index, symbol) and not self._is_for_the_host(symbol):
                    found.append(
                        Covered(name, self._span(symbol), "unreached", *self._trail(symbol))
                    )
        return found

    def _is_for_the_host(self, symbol: Symbol) -> bool:
        """A constructor is no gap, nor is code that makes a function which was traced."""
        if symbol.name.endswith(BUILDERS):
            return True
        definition = self._graph.summary(symbol.path).definitions[symbol.name]
        rows = range(definition.row, definition.last_row + 1)
        return any(f"{symbol.path}:{row}" in self._traced for row in rows)

    def _trail(self, symbol: Symbol) -> tuple[Note, str]:
        module = next(iter(self._graph.project.resolver.module_names(symbol.path)), symbol.path)
        assume = f"add `{module}:{symbol.name}` to `assume-jit`"
        callers, seen = [symbol], {symbol}
        for callee in callers:
            word = callee.name.rpartition(".")[2]
            for caller in self._callers(callee):
                if self._key(caller) in self._traced or self._key(caller) in self._guessed:
                    return self._lost_in(caller, word, assume)
                if caller not in seen and len(callers) < _MAX_CALLERS:
                    seen.add(caller)
                    callers.append(caller)
        advice = f"if it is meant to be traced, {assume}, or call it under `jit` in a test"
        if callers[1:]:
            user = f"`{callers[1].name}`" if callers[1].name else "the top level"
            return Note(self._span(callers[1]), f"{user} uses it, under no transform"), advice
        return Note(self._span(symbol), "nothing in the project uses it"), advice

    def _lost_in(self, caller: Symbol, word: str, assume: str) -> tuple[Note, str]:
        first = self._span(caller)
        definition = self._graph.summary(caller.path).definitions[caller.name]
        last = self._row(caller.path, definition.last_row)
        notes = self._unfollowed.get(caller.path, ())
        inside = [note for note in notes if first.start <= note.span.start <= last.end]
        note = next((n for n in inside if n.message.startswith(f"{word}:")), None)
        if note is not None:
            reason = note.message.partition(":")[2]
            lost = Note(note.span, f"the call of `{word}` was not followed:{reason}")
            return lost, f"annotate what it is called on with the project's class, or {assume}"
        said = f"`{caller.name}` is traced and names `{word}`, but no path to that call was seen"
        return Note(first, said), f"take that path under `jit` in a test, or {assume}"

    def _callers(self, symbol: Symbol) -> list[Symbol]:
        """A method is sought by its name, since its receiver may be anything."""
        owner, _, word = symbol.name.rpartition(".")
        if word.startswith("__") and owner:
            symbol, word, owner = Symbol(symbol.path, owner), owner, ""
        spellings = [f".{word}"] if owner else [f".{word}", word]
        users = [user for one in spellings for user in self._users.get(one, ()) if user != symbol]
        return users if owner else [u for u in users if symbol in self._index.references.uses(u)]

    def _key(self, symbol: Symbol) -> str:
        return f"{symbol.path}:{self._graph.summary(symbol.path).definitions[symbol.name].row}"

    def _span(self, symbol: Symbol) -> Span:
        row = self._graph.summary(symbol.path).definitions[symbol.name].row
        return self._row(symbol.path, row)

    def _row(self, path: str, row: int) -> Span:
        source = self._graph.project.source(path)
        return source.place(row, 1, row, len(source.lines[row - 1]) + 1)
