"""The command as a function: what is behind `jaxlint.lint`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from jaxlint.checks import RULES
from jaxlint.cli.run import Run
from jaxlint.diagnostics import Finding, JaxlintError
from jaxlint.project.files.discovery import groups
from jaxlint.report.summary import failures

Path = str | os.PathLike[str]


def findings(paths: Path | Iterable[Path], flags: Mapping[str, object]) -> list[Finding]:
    if flags.get("fix"):
        raise JaxlintError("`lint` changes no file; use `jaxlint --fix`")
    named = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    run = Run()
    for group in groups([os.fspath(p) for p in named], RULES, {"no_cache": True, **flags}):
        run.add(group._replace(options=group.options._replace(fix=False)), parallel=False)
    if bugs := failures(run.reports):
        raise JaxlintError(bugs)
    return [entry.finding for entry in run.entries]
