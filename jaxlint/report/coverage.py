"""`--coverage`, as a table and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from jaxlint.diagnostics import Span
from jaxlint.report.entry import place, relative
from jaxlint.report.terminal import printable

if TYPE_CHECKING:
    from jaxlint.driver.coverage import Covered

_STATUSES = ("traced", "guessed", "unreached")


def table(functions: Sequence[Covered]) -> str:
    """A row for each file, and under it each function that was not reached."""
    lines = ["traced  guessed  unreached  file"]
    for path, own in _by_file(functions):
        counts = Counter(function.status for function in own)
        numbers = f"{counts['traced']:6}  {counts['guessed']:7}  {counts['unreached']:9}"
        lines.append(f"{numbers}  {relative(path)}")
        for function in own:
            if function.lost is not None:
                lines += [
                    f"    {place(function.span)} `{function.name}`",
                    f"      lost: {place(function.lost.span)} {function.lost.message}",
                    f"      help: {function.help}",
                ]
    return "".join(printable(line) + "\n" for line in lines)


def share(functions: Sequence[Covered]) -> str:
    """The end of the closing line."""
    if not functions:
        return "No function computes with JAX"
    reached = sum(function.status != "unreached" for function in functions)
    percent = 100 * reached // len(functions)
    return f"Coverage: {reached} of {len(functions)} JAX functions ({percent}%) ran under a trace"


def record(functions: Sequence[Covered]) -> dict[str, object]:
    counts = Counter[str](function.status for function in functions)
    reached = len(functions) - counts["unreached"]
    return {
        **{status: counts[status] for status in _STATUSES},
        "share": round(reached / len(functions), 4) if functions else None,
        "files": [
            {"filename": path, "functions": [_function(function) for function in own]}
            for path, own in _by_file(functions)
        ],
    }


def _function(function: Covered) -> dict[str, object]:
    lost = function.lost
    return {
        "name": function.name,
        **_place(function.span),
        "status": function.status,
        "lost": lost and {"filename": lost.span.path, **_place(lost.span), "message": lost.message},
        "help": function.help or None,
    }


def _place(span: Span) -> dict[str, object]:
    return {"cell": span.cell, "row": span.row}


def _by_file(functions: Sequence[Covered]) -> list[tuple[str, list[Covered]]]:
    ordered = sorted(functions, key=lambda function: function.span.start)
    return [(path, list(own)) for path, own in groupby(ordered, lambda one: one.span.path)]
