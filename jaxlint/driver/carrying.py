"""Carries results over an edit, if they used nothing that was changed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from jaxlint.diagnostics import Finding, Note, Span
from jaxlint.driver.dispatches import Followed
from jaxlint.driver.jobs import Analyser, Outcome, rechecked
from jaxlint.driver.report import Job, Lead, Method, ModuleResult
from jaxlint.project.index.edits import Edit
from jaxlint.project.nodes import Def, required_arguments


class _Gone(Exception):
    """A result names a place in code that has changed."""


class Carrier:
    """Gives None where only an analysis can tell."""

    def __init__(self, edit: Edit) -> None:
        self._edit, self._path = edit, edit.path
        self._has_moved = any(old != new for old, new in edit.rows.items())
        self._place = re.compile(rf"(?:^|(?<= )){re.escape(edit.path)}:(\d+)")
        self._key = cache(self._moved_key)

    def outcome(self, old: Outcome, job: Job, analyser: Analyser) -> Outcome | None:
        if self._is_touched(old.names, (claim.finding for claim in old.result.claims)):
            return None
        try:
            new = old._replace(result=self._result(old.result)) if self._has_moved else old
        except _Gone:
            return None
        if job.path != self._path:
            return new
        is_spared = job.reaches_jax and self._spares_its_module(old, analyser)
        return rechecked(analyser, self._edit, new) if is_spared else None

    def methods(self, old: Followed) -> Followed | None:
        if self._is_touched(old.names, ()):
            return None
        methods = {}
        for dispatch, method in old.methods.items():
            if not self._is_touched(method.bodies, method.findings):
                with suppress(_Gone):
                    methods[dispatch] = self._method(method) if self._has_moved else method
        return old._replace(methods=methods)

    def _is_touched(self, names: Iterable[str], findings: Iterable[Finding]) -> bool:
        if not self._edit.names.isdisjoint(names):
            return True
        # A finding's message may name a row.
        spans = (span for f in findings for span in (f.span, *(note.span for note in f.trace)))
        return any(span.path == self._path for span in spans)

    def _spares_its_module(self, old: Outcome, analyser: Analyser) -> bool:
        """A module's own analysis runs all of its top level, new statements too."""
        outline = analyser.index.graph.project.outline(self._path)
        if outline is None or old.result.claims or not self._edit.mentions.isdisjoint(old.names):
            return False
        added = (one for name in self._edit.rebound for one in outline.statements.get(name, ()))
        return all(map(_is_inert, added))

    def _result(self, old: ModuleResult) -> ModuleResult:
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

    def _method(self, old: Method) -> Method:
        return old._replace(leads=[*map(self._lead, old.leads)], traced=self._keys(old.traced))

    def _lead(self, old: Lead) -> Lead:
        call = old.call and self._span(old.call)
        return Lead(tuple(self._notes(old.steps)), call, self._span(old.anchor), old.targets)

    def _moved_key(self, old: str) -> str:
        return self._place.sub(lambda match: f"{self._path}:{self._row(int(match[1]))}", old)

    def _keys(self, old: Iterable[str]) -> list[str]:
        return sorted([self._key(key) if self._path in key else key for key in old])

    def _span(self, old: Span) -> Span:
        if old.path != self._path:
            return old
        return old._replace(row=self._row(old.row), end_row=self._row(old.end_row))

    def _notes(self, old: Iterable[Note]) -> list[Note]:
        return [Note(self._span(note.span), note.message) for note in old]

    def _row(self, old: int) -> int:
        if old not in self._edit.rows:
            raise _Gone
        return self._edit.rows[old]


def _is_inert(statement: ast.stmt) -> bool:
    """Whether it only binds a name. A function that needs no arguments is run as it stands."""
    if isinstance(statement, Def):
        return not statement.decorator_list and required_arguments(statement) > 0
    return isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
