"""Says whether a name is traced or static, and why."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from itertools import islice

from jaxlint.checks.wording import described, function_of, spelt
from jaxlint.diagnostics import Span
from jaxlint.driver.analysis import Analysis
from jaxlint.driver.provenance import cause
from jaxlint.driver.report import Job
from jaxlint.engine.core.lattice import tracers_in
from jaxlint.events import Crossed, Facts
from jaxlint.project.files.source import Source
from jaxlint.project.index.index import Index
from jaxlint.values import ABSTRACT, Array, Const, Dict, Host, Instance, Seq, Value

# How many modules are searched for a trace that reaches the name.
_MAX_MODULES = 12


def describe(
    index: Index, jobs: Iterable[Job], version: tuple[int, ...] | None, place: Span
) -> str | None:
    project = index.graph.project
    source = project.try_source(place.path)
    node = source and _name_at(source, place)
    if source is None or node is None:
        return None
    facts = Facts()
    for job in islice(jobs, _MAX_MODULES):
        if job.reaches_jax and project.try_source(job.path) is not None:
            Analysis(index, job, version, facts)
            if node in facts.traced:
                name = node.arg if isinstance(node, ast.arg) else source.segment(node)
                return _verdict(name, facts.traced[node], facts)
    return None


def _name_at(source: Source, place: Span) -> ast.AST | None:
    row, found = source.text_row(place.row, place.cell), []
    for node in ast.walk(source.tree):
        if (
            isinstance(node, (ast.Name, ast.Attribute, ast.arg))
            and node.lineno == row == node.end_lineno
        ):
            span = source.span(node)
            end = span.column + len(node.arg) if isinstance(node, ast.arg) else span.end_column
            if span.column <= place.column <= end:
                found.append((end - span.column, node))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def _verdict(name: str, values: list[Value], facts: Facts) -> str | None:
    for value in values:
        tracer = next(tracers_in(value, objects=True), None)
        if tracer is not None:
            verb = "is **traced**" if value is tracer else "holds **traced** values"
            note = "" if tracer.kinds & ABSTRACT else " It has a number, so a branch may test it."
            return f"`{name}` {verb}: {cause(tracer)}.{note}"
    value = values[0]
    if not isinstance(value, (Const, Host, Array, Seq, Dict, Instance)):
        return _declared(name, value, facts)
    what = f"the constant `{value.value!r:.40}`" if isinstance(value, Const) else described(value)
    return (
        _declared(name, value, facts)
        or f"`{name}` is **static**: it is {what}, known while tracing."
    )


def _declared(name: str, value: Value, facts: Facts) -> str | None:
    for event in facts.events:
        if isinstance(event, Crossed):
            for argument in event.arguments:
                if (
                    argument.static
                    and argument.name == name
                    and (argument.value is value or event.assumed)
                ):
                    where = f"{spelt(event.wrap.transform)} of {function_of(event.wrap)}"
                    cost = "each new value compiles again"
                    return f"`{name}` is **static**: it is declared so in {where}, and {cost}."
    return None
