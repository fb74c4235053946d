"""Chooses the functions to walk, and keeps their summaries for one state of the project."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from typing import NamedTuple

from jaxlint.dataflow.catalogue import Catalogue, Code
from jaxlint.dataflow.keys import library, verdicts
from jaxlint.dataflow.keys.calls import Program
from jaxlint.dataflow.keys.interpreter import Interpreter
from jaxlint.dataflow.keys.summaries import Seeds, Summary, parameters, seeds_in
from jaxlint.dataflow.keys.terms import Argument, Input, Scope, Term
from jaxlint.dataflow.keys.walk import TooLong, Walk
from jaxlint.events import KeyReused
from jaxlint.project.index.imports import Symbol, is_test_code
from jaxlint.project.project import Probe
from jaxlint.values import Site

# How many calls deep a key is followed.
MAX_DEPTH = 5


class _Known(NamedTuple):
    summary: Summary
    reads: set[str]
    probes: set[Probe]
    # How many calls deep it went, counting one that it was refused.
    height: int
    findings: list[KeyReused]


class KeySearch:
    """A summary depends on the depth that is left, and not on which walk first asked for it."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._whole: dict[tuple[Symbol, Seeds], _Known] = {}
        self._cut: dict[tuple[Symbol, Seeds, int], _Known] = {}
        self._draws: dict[Symbol, bool] = {}

    def in_module(self, path: str, names: Iterable[str]) -> list[KeyReused]:
        """What these of a module's definitions show."""
        catalogue = self._catalogue
        definitions = catalogue.graph.summary(path).definitions
        chosen = [name for name in names if self._is_worth_walking(Symbol(path, name))]
        functions = [name for name in chosen if definitions[name].kind == "function"]
        codes = [catalogue.code(Symbol(path, name)) for name in functions]
        if any("." not in name and definitions[name].kind == "variable" for name in chosen):
            codes.append(Code(Symbol(path, ""), catalogue.project.source(path).tree))
        known = [self._known(code, frozenset(), MAX_DEPTH) for code in codes if code]
        events = [event for one in known for event in one.findings]
        # What a function shows by itself needs no caller to explain it.
        events.sort(key=lambda event: -len(event.steps))
        return list({event.site: event for event in events}.values())

    def _is_worth_walking(self, symbol: Symbol) -> bool:
        if self._is_a_test(symbol.path):
            return any(name.endswith("split") for name in self._outside_names(symbol))
        # No need to log it: a definition is searched again whenever it is edited.
        if self._draws_itself(symbol):
            return True
        catalogue, path = self._catalogue, symbol.path
        owner = Symbol(path, symbol.name.rpartition(".")[0])
        for name in catalogue.graph.summary(path).definitions[symbol.name].references:
            first, _, rest = name.partition(".")
            if first == "self" and owner.name and rest:
                used = catalogue.member(owner, rest.partition(".")[0])
            else:
                found = catalogue.resolve(path, name)
                used = found[0] if found and found[0].path else None
            if used and catalogue.is_class(used):
                used = catalogue.member(used, "__init__")
            if used and self._names_randomness(used):
                return True
        return False

    def _is_a_test(self, path: str) -> bool:
        return is_test_code(path, self._catalogue.project.settings.root)

    def _names_randomness(self, symbol: Symbol) -> bool:
        self._catalogue.consult(symbol)
        return self._draws_itself(symbol)

    def _draws_itself(self, symbol: Symbol) -> bool:
        if symbol not in self._draws:
            names = self._outside_names(symbol)
            self._draws[symbol] = any(
                name.startswith(library.RANDOM) or name in library.ANNOTATIONS for name in names
            )
        return self._draws[symbol]

    def _outside_names(self, symbol: Symbol) -> list[str]:
        """Only those that its own file imports."""
        summary = self._catalogue.graph.summary(symbol.path)
        parts = (name.partition(".") for name in summary.definitions[symbol.name].references)
        return [summary.aliases[a] + dot + b for a, dot, b in parts if a in summary.aliases]

    def _known(self, code: Code, seeds: Seeds, depth: int) -> _Known:
        known = self._whole.get((code.symbol, seeds))
        if known is None or known.height > depth:
            known = self._cut.get((code.symbol, seeds, depth))
        project = self._catalogue.project
        if known is None:
            with project.logging(set(), set()):
                known = self._summarise(code, seeds, depth)
            if known.height <= depth:
                self._whole[code.symbol, seeds] = known
            else:
                self._cut[code.symbol, seeds, depth] = known
        project.reads |= known.reads
        project.probes |= known.probes
        return known

    def _summarise(self, code: Code, seeds: Seeds, depth: int) -> _Known:
        inner: list[tuple[Site, _Known]] = []
        heights = [0]

        def summarise(callee: Code, given: Seeds, site: Site) -> Summary | None:
            if not given and not self._names_randomness(callee.symbol):
                return None
            if not depth:
                heights.append(1)
                return None
            known = self._known(callee, given, depth - 1)
            inner.append((site, known))
            heights.append(known.height + 1)
            return known.summary

        path, node = code.symbol.path, code.node
        program = Program(self._catalogue, code, summarise)
        module = Scope(path, self._catalogue.project.source(path).tree, None)
        walk = Interpreter(program, module)
        result, ends = Term(), walk.path
        uses = {}
        with suppress(TooLong):
            scope = module if isinstance(node, ast.Module) else Scope(path, node, module)
            inputs = _inputs(program, code, seeds)
            result, exits = walk.enter(scope, inputs)
            known = seeds_in({name: Argument(term) for name, term in inputs.items()})
            if depth and not known <= seeds and any(map(seeds_in, program.skipped)):
                # A parameter was seen to be a key only after it had been handed on.
                return self._summarise(code, seeds | known, depth)
            walk.ledger.exits += exits
            ends, uses = walk.path, dict(walk.ledger.first_uses)
            _walk_the_uncalled(walk, program)
        findings = verdicts.judge(walk.ledger, code, self._is_a_test(path))
        findings += (_through(site, event) for site, one in inner for event in one.findings)
        given = [(key, use) for key, use in uses.items() if isinstance(key.descent()[0], Input)]
        findings = list({event.site: event for event in reversed(findings)}.values())
        summary = Summary(given, result, ends)
        project = self._catalogue.project
        return _Known(summary, project.reads, project.probes, max(heights), findings)


def _through(call: Site, event: KeyReused) -> KeyReused:
    """A finding in another file, with the call by which this one comes to it."""
    if call.path in (event.site.path, *(site.path for site, _ in event.steps)):
        return event
    reached = copy(event)
    reached.steps = ((call, "this call leads there"), *event.steps)
    return reached


def _inputs(program: Program, code: Code, seeds: Seeds) -> dict[str, Term]:
    if isinstance(code.node, ast.Module):
        return {}
    inputs: dict[str, Term] = {p.arg: program.parameter(p) for p, _ in parameters(code.node.args)}
    if code.owner and inputs and not code.is_under("staticmethod", "classmethod"):
        program.receiver = next(iter(inputs.values()))
        program.receiver.cls = code.owner
    for name, steps in seeds:
        term = inputs.get(name) or Term()
        for step in steps:
            term = term.part(step)
        term.is_key = True
    return inputs


def _walk_the_uncalled(walk: Walk, program: Program) -> None:
    """A nested function that is returned or handed on runs later, on its own arguments."""
    afterwards = walk.path
    while pending := [c for node, c in walk.uncalled.items() if node not in walk.called]:
        for closure in reversed(pending):
            if closure.node not in walk.called:
                walk.called.add(closure.node)
                walk.path = afterwards.copy()
                walk.path.spent.clear()
                written = (parameter for parameter, _ in parameters(closure.node.args))
                inputs: dict[str, Term] = {p.arg: program.parameter(p) for p in written}
                scope = Scope(closure.scope.path, closure.node, closure.scope)
                walk.ledger.exits += walk.enter(scope, inputs)[1]
                afterwards = walk.path
