"""Results again, from the nested lists that JSON makes of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from jaxlint.diagnostics import Finding, Fix, Note, Span, Step
from jaxlint.driver.report import Claim, Lead, Method, ModuleResult, Report, Transformed

if TYPE_CHECKING:
    from jaxlint.project.index.hierarchy import Dispatch


def report(row: list[Any]) -> Report:
    stored = Report(*row)
    return stored._replace(
        findings=list(map(_finding, row[0])),
        transformed=_transformed(stored.transformed),
        exhausted=_notes(stored.exhausted),
        unfollowed=_notes(stored.unfollowed),
        failures=_notes(stored.failures),
    )


def module_result(row: list[Any]) -> ModuleResult:
    stored = ModuleResult(*row)
    return stored._replace(
        claims=[Claim(_finding(finding), premise) for finding, premise in row[0]],
        transformed=_transformed(stored.transformed),
        exhausted=_notes(stored.exhausted),
        unfollowed=_notes(stored.unfollowed),
        failures=_notes(stored.failures),
        leads=[_lead(lead, _dispatches(lead[-1])) for lead in row[-1]],
    )


def of_methods(methods: dict[Dispatch, Method]) -> list[object]:
    """Many calls lead to the same methods, so each is given by its place in a list of all."""
    places: dict[Dispatch, int] = {}

    def place(dispatch: Dispatch) -> int:
        return places.setdefault(dispatch, len(places))

    rows = [
        (place(key), findings, [(*lead[:-1], [*map(place, lead.targets)]) for lead in leads], *rest)
        for key, (findings, leads, *rest) in methods.items()
    ]
    return [list(places), rows]


def methods(rows: list[Any]) -> dict[Dispatch, Method]:
    keys = _dispatches(rows[0])
    return {
        keys[own]: Method(
            [*map(_finding, findings)],
            [_lead(lead, [keys[place] for place in lead[-1]]) for lead in leads],
            *rest,
        )
        for own, findings, leads, *rest in rows[1]
    }


def _lead(row: list[Any], targets: list[Dispatch]) -> Lead:
    steps, call, anchor, _ = row
    return Lead(tuple(_notes(steps)), call and Span(*call), Span(*anchor), targets)


def _dispatches(rows: list[Any]) -> list[Dispatch]:
    # A report that is recalled whole needs no index.
    from jaxlint.project.index.hierarchy import Dispatch
    from jaxlint.project.index.imports import Symbol

    return [
        Dispatch(Symbol(*cls), method, kinds, tuple(map(tuple, arguments)), by_name)
        for cls, method, kinds, arguments, by_name in rows
    ]


def _notes(rows: list[Any]) -> list[Note]:
    return [Note(Span(*span), message) for span, message in rows]


def _transformed(rows: list[Any]) -> list[Transformed]:
    return [
        Transformed(function, Span(*definition), transform, Span(*wrap), tuple(map(tuple, entries)))
        for function, definition, transform, wrap, entries in rows
    ]


def _finding(row: list[Any]) -> Finding:
    code, severity, message, span, trace, label, advice, raises, anchors, fix = row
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
        fix and _fix(fix),
    )


def _fix(row: list[Any]) -> Fix:
    stored = Fix(*row)
    steps = tuple(Step(action, Span(*at), text) for action, at, text in row[2])
    return stored._replace(steps=steps, others=tuple(map(_fix, row[-1])))
