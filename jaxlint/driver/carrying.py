"""Carries results over an edit to another file, if they used nothing that was changed."""

from __future__ import annotations

import re
from collections.abc import Iterable

from jaxlint.diagnostics import Finding, Note, Span
from jaxlint.driver.dispatches import Followed
from jaxlint.driver.jobs import Outcome
from jaxlint.driver.report import Lead, Method, ModuleResult
from jaxlint.project.index.layout import Edit, edit_between
from jaxlint.project.index.summary import Summary
from jaxlint.project.project import EVERY_NAME


def confined_edit(old: Summary, new: Summary) -> Edit | None:
    """An import counts wherever it stands, since it tells which files a program has."""
    imports = ({(module, level, *names) for module, level, names in s.imports} for s in (old, new))
    is_alike = next(imports) == next(imports) and old.aliases == new.aliases
    return edit_between(old.layout, new.layout) if is_alike and old.layout and new.layout else None


def carried(outcome: Outcome, path: str, edit: Edit | None) -> Outcome | None:
    """The outcome after an edit to a file that it read, or None if only an analysis can tell."""
    findings = (claim.finding for claim in outcome.result.claims)
    if edit is None or _is_touched(outcome.names, findings, path, edit):
        return None
    move = _Move(path, edit)
    return outcome._replace(result=move.result(outcome.result)) if move.is_needed else outcome


def carried_methods(followed: Followed, path: str, edit: Edit | None) -> Followed | None:
    findings = (finding for method in followed.methods.values() for finding in method.findings)
    if edit is None or _is_touched(followed.names, findings, path, edit):
        return None
    move = _Move(path, edit)
    if not move.is_needed:
        return followed
    return followed._replace(methods={key: move.method(m) for key, m in followed.methods.items()})


def _is_touched(names: Iterable[str], findings: Iterable[Finding], path: str, edit: Edit) -> bool:
    if not (edit.names | {EVERY_NAME}).isdisjoint(names):
        return True
    # A finding's message may name a row.
    return any(path in (f.span.path, *(note.span.path for note in f.trace)) for f in findings)


class _Move:
    """Gives the places in an edited file their new rows."""

    def __init__(self, path: str, edit: Edit) -> None:
        self._path, self._edit = path, edit
        self.is_needed = any(distance for _, distance in edit.moves)

    def result(self, old: ModuleResult) -> ModuleResult:
        return old._replace(
            claims=[claim._replace(premise=self._key(claim.premise)) for claim in old.claims],
            called=self._keys(old.called),
            perhaps_called=self._keys(old.perhaps_called),
            transformed=[
                one._replace(definition=self._span(one.definition), wrap=self._span(one.wrap))
                for one in old.transformed
            ],
            traced=self._keys(old.traced),
            perhaps_traced=self._keys(old.perhaps_traced),
            exhausted=self._notes(old.exhausted),
            unfollowed=self._notes(old.unfollowed),
            failures=self._notes(old.failures),
            leads=[*map(self._lead, old.leads)],
        )

    def method(self, old: Method) -> Method:
        return old._replace(leads=[*map(self._lead, old.leads)], traced=self._keys(old.traced))

    def _lead(self, old: Lead) -> Lead:
        call = old.call and self._span(old.call)
        return Lead(tuple(self._notes(old.steps)), call, self._span(old.anchor), old.targets)

    def _key(self, old: str) -> str:
        if self._path not in old:
            return old
        place = rf"(?:^|(?<= )){re.escape(self._path)}:(\d+)"
        return re.sub(place, lambda match: f"{self._path}:{self._edit.moved(int(match[1]))}", old)

    def _keys(self, old: Iterable[str]) -> list[str]:
        return sorted(map(self._key, old))

    def _span(self, old: Span) -> Span:
        if old.path != self._path:
            return old
        distance = self._edit.moved(old.row) - old.row
        return old._replace(row=old.row + distance, end_row=old.end_row + distance)

    def _notes(self, old: Iterable[Note]) -> list[Note]:
        return [Note(self._span(note.span), note.message) for note in old]
