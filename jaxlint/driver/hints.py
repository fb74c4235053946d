"""Marks each parameter of the functions that run under a transform as traced or static."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from jaxlint.checks.wording import spelt
from jaxlint.config import Version
from jaxlint.diagnostics import Span
from jaxlint.driver.analysis import Analysis
from jaxlint.driver.findings import span_of
from jaxlint.driver.hover import MAX_MODULES, verdict
from jaxlint.driver.report import Job, ModuleResult
from jaxlint.engine.core.lattice import tracers_in
from jaxlint.events import POSSIBLE, Facts
from jaxlint.project.files.source import Source
from jaxlint.project.index.index import Index
from jaxlint.project.nodes import Def
from jaxlint.project.project import Project
from jaxlint.values import STAGED, Confidence, Trace, Union, Unknown, Value, Wrap


class Hint(NamedTuple):
    # A parameter, with its annotation and its default.
    span: Span
    label: str
    # Why, in Markdown, and where each transform that it runs under is applied.
    reason: str
    transforms: tuple[Span, ...]


class _Visits(Facts):
    """Keeps, of all the facts, what each parameter was given under each trace."""

    def __init__(self) -> None:
        super().__init__()
        self.given: dict[ast.AST, list[tuple[Value, Trace]]] = {}

    def record(self, node: ast.AST, value: Value, trace: Trace | None) -> None:
        if trace is not None and isinstance(node, ast.arg):
            self.given.setdefault(node, []).append((value, trace))


def hints(
    index: Index,
    results: Mapping[Job, ModuleResult],
    version: Version | None,
    path: str,
    is_wanted: Callable[[], bool],
) -> list[Hint]:
    """`results` are those of a module and of its callers, the nearest first.

    Once the hints are no longer wanted the search stops, and they are incomplete.
    """
    project = index.graph.project
    source = project.try_source(path)
    if source is None:
        return []
    visits = _Visits()
    for job in takewhile(lambda _: is_wanted(), _witnesses(results, path)):
        Analysis(index, job, version, visits)
    functions = (node for node in ast.walk(source.tree) if isinstance(node, Def | ast.Lambda))
    found = [hint for node in functions for hint in _of_function(project, source, node, visits)]
    return sorted(found, key=lambda hint: hint.span.start)


def _of_function(
    project: Project, source: Source, function: Def | ast.Lambda, visits: _Visits
) -> Iterator[Hint]:
    # Editors cut a line's hints short, so of parameters under one transform only the last names it.
    named = ""
    for parameter, default in reversed(_parameters(function.args)):
        given = visits.given.get(parameter, [])
        states = [state for visit in given for state in _states(*visit)]
        if not states:
            continue
        wraps = {wrap.site: wrap for _, wrap in sorted(states, key=_traced_first)}
        name = _transform([*wraps.values()], function)
        label = _label({state for state, _ in states}, is_sure=bool(name))
        if name and name != named:
            label, named = f"{label} {'in' if label == 'static' else 'by'} {name}", name
        span, end = source.span(parameter), source.span(default or parameter)
        yield Hint(
            span._replace(end_row=end.end_row, end_column=end.end_column),
            label,
            verdict(parameter.arg, [value for value, _ in given], visits) or "",
            tuple(span_of(project, site) for site in wraps),
        )


def _witnesses(results: Mapping[Job, ModuleResult], path: str) -> list[Job]:
    """Modules that between them trace every function of a file that any does."""
    jobs, seen = [], set[str]()
    for job, result in results.items():
        keys = (*result.traced, *result.perhaps_traced)
        if fresh := {key for key in keys if key.rpartition(":")[0] == path} - seen:
            jobs.append(job)
            seen |= fresh
    return jobs[:MAX_MODULES]


def _parameters(given: ast.arguments) -> list[tuple[ast.arg, ast.expr | None]]:
    positional = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults]
    return list(zip([*positional, *given.kwonlyargs], [*defaults, *given.kw_defaults], strict=True))


def _states(value: Value, trace: Trace) -> list[tuple[str, Wrap]]:
    """What a value is, and under which transform. Nothing for a value that is not known."""
    if isinstance(value, Union):
        return [state for option in value.options for state in _states(option, trace)]
    if isinstance(value, Unknown):
        return []
    tracer = max(tracers_in(value, objects=True), key=lambda one: one.confidence, default=None)
    if tracer is None:
        return [("static", _staging(trace).wrap)]
    by = _staging(tracer.trace) if tracer.kinds & STAGED else tracer.trace
    return [("traced" if tracer.confidence >= Confidence.ASSUMED else "maybe traced", by.wrap)]


def _staging(trace: Trace) -> Trace:
    """The `jit` or the like around a trace, which matters more than a `grad` within it."""
    outer: Trace | None = trace
    while outer is not None and not outer.kind & STAGED:
        outer = outer.parent
    return outer or trace


def _traced_first(state: tuple[str, Wrap]) -> bool:
    return state[0] == "static"


def _label(states: set[str], *, is_sure: bool) -> str:
    if states == {"static"}:
        return "static"
    if not is_sure or "traced" not in states:
        return "maybe traced"
    return "static or traced" if "static" in states else "traced"


def _transform(wraps: list[Wrap], function: ast.AST) -> str:
    """As in `jit`, or for the `jit` of another function and two more, `jit(train) +2`."""
    wraps = [wrap for wrap in wraps if not wrap.transform.startswith(POSSIBLE)]
    if not wraps:
        return ""
    name, target = spelt(wraps[0].transform).strip("`").rpartition(".")[2], wraps[0].target
    if target is not None and target.node is not function:
        name += f"({target.name.strip('<>')})"
    return name + f" +{len(wraps) - 1}" * (len(wraps) > 1)
