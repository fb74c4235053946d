"""Results again, from the nested lists that JSON makes of them."""

from __future__ import annotations

from typing import Any

from jaxlint.diagnostics import Finding, Fix, Note, Span, Step
from jaxlint.driver.report import Claim, ModuleResult, Report, Transformed


def report(row: list[Any]) -> Report:
    findings, count, transformed, exhausted, unfollowed, failures = row
    notes = map(_notes, (exhausted, unfollowed, failures))
    return Report(list(map(_finding, findings)), count, _transformed(transformed), *notes)


def module_result(row: list[Any]) -> ModuleResult:
    claims, called, perhaps_called, transformed, exhausted, unfollowed, failures = row
    claims = [Claim(_finding(finding), premise) for finding, premise in claims]
    notes = map(_notes, (exhausted, unfollowed, failures))
    return ModuleResult(claims, called, perhaps_called, _transformed(transformed), *notes)


def _notes(rows: list[Any]) -> list[Note]:
    return [Note(Span(*span), message) for span, message in rows]


def _transformed(rows: list[Any]) -> list[Transformed]:
    return [
        Transformed(function, Span(*definition), transform, Span(*wrap), tuple(map(tuple, entries)))
        for function, definition, transform, wrap, entries in rows
    ]


def _finding(row: list[Any]) -> Finding:
    code, severity, message, span, trace, label, advice, raises, anchors, fix = row
    if fix is not None:
        fix = Fix(
            fix[0], fix[1], tuple(Step(action, Span(*at), text) for action, at, text in fix[2])
        )
    anchors = tuple(Span(*anchor) for anchor in anchors)
    return Finding(
        code,
        severity,
        message,
        Span(*span),
        tuple(_notes(trace)),
        label,
        advice,
        raises,
        anchors,
        fix,
    )
