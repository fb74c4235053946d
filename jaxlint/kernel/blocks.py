"""Findings as a block of a cell's output, in plain text and in HTML."""

from __future__ import annotations

import difflib
import html
from collections.abc import Callable, Iterator, Sequence

from jaxlint.diagnostics import Edit, Span
from jaxlint.kernel.client import Bundle
from jaxlint.project.files import parsing, splice
from jaxlint.report import text
from jaxlint.report.entry import Entry
from jaxlint.report.terminal import Paint, printable

# Of middling lightness, to be legible in light themes and in dark ones.
_RED, _AMBER, _GREEN, _BLUE = "#e5484d", "#bf8700", "#2da44e", "#3b82f6"
_STYLES = {
    "error": f"color:{_RED};font-weight:bold",
    "warning": f"color:{_AMBER};font-weight:bold",
    "bold": "font-weight:bold",
    "frame": f"color:{_BLUE}",
    "good": f"color:{_GREEN}",
    "-": f"color:{_RED}",
    "+": f"color:{_GREEN}",
}
# Names a file or a cell, and a place in one.
Namer = Callable[[Span], str]


class _Html(Paint):
    """Marks styles with control characters, which the text itself is then without."""

    def __call__(self, text: str, style: str = "") -> str:
        return f"\x01{style}\x02{printable(text)}\x03" if style in _STYLES else printable(text)


def bundle(entries: Sequence[Entry], name: Namer, closing: str = "") -> Bundle:
    """`name` gives the file or the cell of a span."""
    if not entries:
        return {"text/plain": closing} if closing else {}
    diffs = [list(_diff(entry, name)) for entry in entries]

    def rendered(paint: Paint) -> str:
        blocks = [
            text.full(entry, paint, lambda span: f"{name(span)}:{span.row}:{span.column}").rstrip()
            + "".join(f"\n    {paint(line, style)}" for style, line in diff)
            for entry, diff in zip(entries, diffs, strict=True)
        ]
        return "\n\n".join([*blocks, *filter(None, [closing])])

    body = html.escape(rendered(_Html())).replace("\x03", "</span>")
    for style, rule in _STYLES.items():
        body = body.replace(f"\x01{style}\x02", f'<span style="{rule}">')
    colour = _RED if any(entry.finding.severity == "error" for entry in entries) else _AMBER
    frame = (
        f"border-left:3px solid {colour};padding:4px 10px;white-space:pre-wrap;word-break:normal"
    )
    return {"text/plain": rendered(Paint()), "text/html": f'<pre style="{frame}">{body}</pre>'}


def _diff(entry: Entry, name: Namer) -> Iterator[tuple[str, str]]:
    """The lines that a fix changes, each with its style."""
    parts: dict[tuple[str, int | None], list[Edit]] = {}
    for edit in entry.edits():
        parts.setdefault((edit.span.path, edit.span.cell), []).append(edit)
    for (path, cell), edits in parts.items():
        source = entry.linter.project.source(path)
        old = source.notebook.cells[cell or 0] if source.notebook else source.text
        old = parsing.unify_newlines(old)
        new = splice.replaced(old, splice.replacements(old, edits))
        yield "bold", name(edits[0].span)
        lines = list(difflib.unified_diff(old.split("\n"), new.split("\n"), n=1, lineterm=""))
        for line in lines[3:]:
            shown = " ..." if line[0] == "@" else line.expandtabs(4).rstrip()
            yield line[0], f"{shown[:1]} {shown[1:]}".rstrip()
