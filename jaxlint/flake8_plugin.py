"""The flake8 plugin.

flake8 cannot report on another file, so a fault there is shown at the call that reaches it.
"""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from jaxlint import __version__

if TYPE_CHECKING:
    from argparse import Namespace

    from jaxlint.config import Options, Settings
    from jaxlint.driver.linter import Linter
    from jaxlint.report.baseline import Baseline

# A row, a column counted from 0, and the text.
Message = tuple[int, int, str]


class Plugin:
    name = "jaxlint"
    version = __version__
    _ignore_noqa = False

    # flake8 passes arguments by name, and calls a plugin once a file only if it asks for `tree`.
    def __init__(self, tree: ast.AST, filename: str, lines: list[str]) -> None:
        self._path = os.path.abspath("stdin.py" if filename in ("stdin", "-") else filename)
        self._lines = lines

    @classmethod
    def parse_options(cls, options: Namespace) -> None:
        cls._ignore_noqa = options.disable_noqa

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        from jaxlint.diagnostics import JaxlintError
        from jaxlint.report.terminal import printable

        # An exception here would cost the user every file's results, from every plugin.
        try:
            messages = _check(self._path, "".join(self._lines), self._ignore_noqa)
        except JaxlintError as error:
            messages = [(1, 0, f"JAX001 jaxlint cannot check this file: {error}")]
        except Exception as error:
            messages = [_bug(1, repr(error))]
        for row, column, text in messages:
            yield row, column, printable(text), type(self)


def _check(path: str, text: str, ignore_noqa: bool) -> list[Message]:
    settings, options = _settings(os.path.dirname(path), ignore_noqa)
    if settings.excludes(path) or path.lower().endswith(".ipynb"):
        return []
    if not settings.assume_jit and not _may_reach_jax(path, text, settings):
        return []
    from jaxlint.report.entry import Entry, place

    linter = _linter(settings, not options.no_cache)
    # The text is flake8's, which on standard input is not what the disk holds.
    overlaid = text != _on_disk(path)
    if overlaid:
        linter.update(path, text)
    try:
        report = linter.lint_module(path)
        entries = [Entry(finding, linter) for finding in report.findings]
        if options.baseline is not None:
            entries = _baseline(options.baseline).new(entries)
    finally:
        if overlaid:
            linter.update(path, None)
    messages = [_bug(s.row if s.path == path else 1, message) for s, message in report.failures]
    for finding, _ in entries:
        here = finding.filename == path
        at = finding.span if here else finding.anchors[0]
        site = "" if here else f" (at {place(finding.span)})"
        messages.append((at.row, at.column - 1, f"{finding.code} {finding.message}{site}"))
    return messages


def _may_reach_jax(path: str, text: str, settings: Settings) -> bool:
    """False for a file that imports nothing but the standard library."""
    imports = re.findall(
        r"\bfrom[\s\\]*([\w.]+)[\s\\]*import\b|\bimport\b((?:\\\n|[^\n;#])*)", text
    )
    listed = (name for module, names in imports for name in (module or names).split(","))
    tops = {"".join(name.replace("\\", " ").split()[:1]).partition(".")[0] for name in listed}
    folders = (os.path.dirname(path), settings.root)
    return any(top not in sys.stdlib_module_names or _shadowed(folders, top) for top in tops)


@cache
def _shadowed(folders: tuple[str, ...], module: str) -> bool:
    names = (f"{module}.py", module)
    return any(os.path.exists(os.path.join(folder, name)) for folder in folders for name in names)


def _on_disk(path: str) -> str | None:
    from jaxlint.project.files import parsing, reading

    try:
        return parsing.unify_newlines(parsing.decode(path, reading.read(path)))
    except reading.SourceError:
        return None


def _bug(row: int, what: str) -> Message:
    from jaxlint.report.summary import BUG

    return row, 0, f"JAX001 internal error: {what}. {BUG}"


@cache
def _settings(folder: str, ignore_noqa: bool) -> tuple[Settings, Options]:
    from jaxlint.checks import RULES
    from jaxlint.config import loading

    return loading.resolve(folder, RULES, {"ignore_noqa": ignore_noqa or None})


@cache
def _linter(settings: Settings, uses_cache: bool) -> Linter:
    from jaxlint.driver.linter import Linter

    return Linter(settings, cache=uses_cache)


@cache
def _baseline(path: str) -> Baseline:
    from jaxlint.report.baseline import Baseline

    return Baseline(path)
