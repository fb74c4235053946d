"""Findings as diagnostics and code actions, and parameters' states as inlay hints."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from lsprotocol import types

from jaxlint.diagnostics import Finding, Note, Span
from jaxlint.lsp.documents import Places
from jaxlint.lsp.projects import OpenProject
from jaxlint.project.files import noqa, parsing
from jaxlint.project.files.source import Source
from jaxlint.project.files.splice import shared_ends
from jaxlint.report.entry import Entry, advice, place

QUICK_FIX, FIX_ALL, OWN_FIX_ALL = "quickfix", "source.fixAll", "source.fixAll.jaxlint"
# VS Code asks for this kind once when a notebook is saved, and for the others in every cell.
NOTEBOOK_FIX_ALL = "notebook.source.fixAll.jaxlint"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Shown(NamedTuple):
    """A finding as it stands in one of the editor's documents."""

    uri: str
    diagnostic: types.Diagnostic
    entry: Entry
    span: Span


def shown(entry: Entry, places: Places) -> Iterator[Shown]:
    """A finding's diagnostics: at the fault, and if that file is closed, at each open caller."""
    finding = entry.finding
    yield _shown_at(entry, finding.span, places)
    if finding.filename not in places.documents:
        for anchor in finding.anchors:
            if anchor.path in places.documents:
                yield _shown_at(entry, anchor, places)


def _shown_at(entry: Entry, span: Span, places: Places) -> Shown:
    finding, message, notes = entry.finding, entry.finding.message, entry.finding.trace
    if span != finding.span:
        message += f" (at {place(finding.span, entry.linter.settings.root)})"
        notes += (Note(finding.span, finding.message),)
    location = places.location(entry, span)
    diagnostic = types.Diagnostic(
        range=location.range,
        message="\n".join([message, *advice(finding)]),
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        source="jaxlint",
        related_information=[
            types.DiagnosticRelatedInformation(places.location(entry, note.span), note.message)
            for note in notes
        ],
    )
    return Shown(location.uri, diagnostic, entry, span)


def inlay_hints(
    project: OpenProject, path: str, places: Places, is_wanted: Callable[[], bool]
) -> dict[str, list[types.InlayHint]]:
    """The hints of an open file, by the URI of each of its parts."""
    found: dict[str, list[types.InlayHint]] = {}
    for span, label, reason, transforms in project.linter.hints(path, is_wanted):
        if part := places.part(path, span.cell):
            applied = ", ".join(_named(at, span, project.linter.settings.root) for at in transforms)
            text = f"{reason}\n\nThe transform is applied at {applied}.".lstrip()
            tooltip = types.MarkupContent(types.MarkupKind.Markdown, text)
            hint = types.InlayHint(
                places.end(part, span), label, tooltip=tooltip, padding_left=True
            )
            found.setdefault(part.uri, []).append(hint)
    return found


def _named(span: Span, here: Span, root: str) -> str:
    from jaxlint.driver.hover import code_span

    if span.path != here.path:
        return code_span(place(span, root))
    # An editor tells of code cells only, so their numbers are not the notebook's.
    return f"line {span.row}" + f" of code cell {span.cell}" * (span.cell != here.cell)


def quick_fixes(item: Shown, places: Places) -> Iterator[types.CodeAction]:
    entry, finding = item.entry, item.entry.finding
    if finding.fix and (edit := places.workspace_edit(entry, entry.edits())):
        safe = finding.fix.applicability == "safe"
        title = f"{finding.code}: {finding.fix.message}{'' if safe else ' (unsafe)'}"
        yield types.CodeAction(title, QUICK_FIX, [item.diagnostic], is_preferred=safe, edit=edit)
    if finding.code == "JAX001":
        return
    source = entry.linter.project.source(item.span.path)
    if edit := places.workspace_edit(entry, noqa.additions(source, [(item.span, finding.code)])):
        title = f"{finding.code}: add `# noqa` to this line"
        yield types.CodeAction(title, QUICK_FIX, [item.diagnostic], edit=edit)


def fix_all(
    project: OpenProject, path: str, entries: Sequence[Entry], places: Places, within: int | None
) -> types.WorkspaceEdit | None:
    """What `--fix` would do to one open file, less the fixes that would edit another too.

    With `within`, only what it would do to that cell without editing another.
    """
    from jaxlint.rewrite import session

    def skip(finding: Finding) -> bool:
        if finding.fix is None or any(step.span.path != path for step in finding.fix.steps):
            return True
        if within and any(step.span.cell != within for step in finding.fix.steps):
            return True
        return bool(project.baseline and project.baseline.knows(Entry(finding, project.linter)))

    if all(skip(entry.finding) for entry in entries):
        return None
    try:
        outcome = session.fix(
            project.linter, [path], unsafe=project.options.unsafe_fixes, skip=skip
        )
    finally:
        project.restore(path)
    if path not in outcome.changes:
        return None
    after = outcome.changes[path][1]
    notebook = Source(path, after).notebook
    changes = {}
    for cell, part in places.documents[path].parts.items():
        if notebook:
            new = after.decode() if cell is None else notebook.cells[cell]
        else:
            new = "\ufeff" * part.text.startswith("\ufeff") + parsing.decode(path, after)
        if new != part.text:
            if within and cell != within:
                return None
            changes[part.uri] = [places.text_edit(part.text, *_difference(part.text, new))]
    return types.WorkspaceEdit(changes=changes)


def _difference(old: str, new: str) -> tuple[int, int, str]:
    """The one run of whole lines that differs, which leaves the editor's cursor and folds alone."""
    before, after = (re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text) for text in (old, new))
    head, tail = shared_ends(before, after)
    start, end = len("".join(before[:head])), len("".join(before[: len(before) - tail]))
    return start, end, "".join(after[head : len(after) - tail])
