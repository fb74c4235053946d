"""Follows the modules' leads to methods, each of which is analysed once for the whole project."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from jaxlint.config import Version
from jaxlint.diagnostics import Note
from jaxlint.driver.garbage import collect_young
from jaxlint.driver.report import Claim, Lead, Method, ModuleResult
from jaxlint.project.index.hierarchy import Dispatch
from jaxlint.project.index.index import Index
from jaxlint.project.project import Probe, paths_and_names
from jaxlint.stack import RECURSION_LIMIT, on_a_fresh_stack

if TYPE_CHECKING:
    from jaxlint.driver.methods import Methods


class Followed(NamedTuple):
    """The methods that have been analysed, and what they all rest on, as in an `Outcome`."""

    methods: dict[Dispatch, Method]
    reads: Sequence[str] = ()
    probes: Sequence[Probe] = ()
    names: Sequence[str] = ()
    answers: str = ""


class _Way(NamedTuple):
    """How a module's call comes to a method, through the methods before it."""

    dispatch: Dispatch
    lead: Lead
    before: _Way | None


class Dispatches:
    """It stands for one state of the project."""

    def __init__(self, index: Index, jax_version: Version | None, known: Followed) -> None:
        self._index, self._project, self._version = index, index.graph.project, jax_version
        holds = known.answers == index.answers_to(known.names)
        self._known = known if holds else Followed({})
        self._methods = dict(self._known.methods)
        # An edit may have left a method that leads to one which is no longer known.
        self._prepared: set[Dispatch] = set()
        self._reads, self._probes = set[str](), set[Probe]()

    def followed(self) -> Followed:
        known = self._known
        if len(self._methods) > len(known.methods):
            with self._project.logging(self._reads, self._probes):
                self._analyser.run.log_names()
            paths, names = paths_and_names(self._reads)
            names = sorted({*known.names, *names})
            self._known = Followed(
                dict(self._methods),
                sorted({*known.reads, *paths}),
                sorted({*known.probes, *self._probes}),
                names,
                self._index.answers_to(names),
            )
        return self._known

    def prepare(self, leads: Iterable[Lead]) -> None:
        """Analyse the methods that these calls may reach, and all that those may call."""
        pending = [one for lead in leads for one in lead.targets if one not in self._prepared]
        if pending:
            with self._project.logging(self._reads, self._probes):
                on_a_fresh_stack(lambda: self._prepare(pending), RECURSION_LIMIT)

    def completed(self, result: ModuleResult) -> ModuleResult:
        """A module's result, with what the methods show that it may reach."""
        if not result.leads:
            return result
        self.prepare(result.leads)
        claims, traced = list(result.claims), set(result.perhaps_traced)
        failures = list(result.failures)
        seen = {(f.code, f.span, f.severity, *f.anchors) for f, premise in claims if not premise}
        for way in self._ways(result.leads):
            method = self._methods[way.dispatch]
            traced.update(method.traced)
            if method.failure:
                failures.append(
                    Note(way.lead.anchor, f"in `{way.dispatch.method}`: {method.failure}")
                )
            for finding in method.findings:
                first, *rest = _in_order(way)
                start = first.lead.anchor
                anchor = finding.span if finding.span.path == start.path else start
                notes = _notes(first)
                for step in rest:
                    notes = notes[:4] + _notes(step)[-4:]
                if (identity := (finding.code, finding.span, finding.severity, anchor)) not in seen:
                    seen.add(identity)
                    found = finding._replace(trace=notes + finding.trace, anchors=(anchor,))
                    claims.append(Claim(found, ""))
        return result._replace(claims=claims, perhaps_traced=sorted(traced), failures=failures)

    @cached_property
    def _analyser(self) -> Methods:
        from jaxlint.driver.methods import Methods

        return Methods(self._index, self._version)

    def _prepare(self, pending: list[Dispatch]) -> None:
        for dispatch in pending:
            if dispatch not in self._prepared:
                self._prepared.add(dispatch)
                if dispatch not in self._methods:
                    self._methods[dispatch] = self._analyse(dispatch)
                    collect_young()
                pending += (one for lead in self._methods[dispatch].leads for one in lead.targets)

    def _analyse(self, dispatch: Dispatch) -> Method:
        try:
            return self._analyser.analyse(dispatch)
        except Exception as error:
            return Method([], [], [], [], f"{type(error).__name__}: {error}")

    def _ways(self, leads: Sequence[Lead]) -> list[_Way]:
        """The shortest to each method."""
        ways: list[_Way] = []
        seen: set[Dispatch] = set()

        def extend(leads: Sequence[Lead], before: _Way | None) -> None:
            for lead in leads:
                for dispatch in lead.targets:
                    if dispatch not in seen:
                        seen.add(dispatch)
                        ways.append(_Way(dispatch, lead, before))

        extend(leads, None)
        for way in ways:
            extend(self._methods[way.dispatch].leads, way)
        return ways


def _in_order(way: _Way) -> Iterator[_Way]:
    steps = [way]
    while (before := steps[-1].before) is not None:
        steps.append(before)
    return reversed(steps)


def _notes(way: _Way) -> tuple[Note, ...]:
    (cls, method, *_), lead = way.dispatch, way.lead
    if lead.call is None:
        return lead.steps
    return *lead.steps, Note(lead.call, f"this call may reach `{cls.name}.{method}`")
