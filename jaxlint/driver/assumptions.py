"""Finds the functions that `--assume-jit` names."""

from __future__ import annotations

import ast
import os
from collections.abc import Sequence

from jaxlint.diagnostics import JaxlintError
from jaxlint.project.project import Project


def locate(project: Project, entries: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Each file, with the dotted names of its functions, for entries `MODULE:FUNCTION`."""
    found: dict[str, tuple[str, ...]] = {}
    for entry in entries:
        module, _, function = entry.rpartition(":")
        if not module or not function:
            raise JaxlintError(f"assume-jit takes MODULE:FUNCTION, not `{entry}`")
        path = _module_path(project, module)
        if path is None:
            raise JaxlintError(f"assume-jit `{entry}`: the project has no module `{module}`")
        if not _defines(project, path, function):
            raise JaxlintError(f"assume-jit `{entry}`: `{module}` has no function `{function}`")
        found[path] = (*found.get(path, ()), function)
    return found


def _module_path(project: Project, module: str) -> str | None:
    if module.endswith((".py", ".ipynb")) and os.path.isfile(module):
        return os.path.abspath(module)
    for folder in (os.getcwd(), project.settings.root):
        path = project.find(folder, module, 0)
        if path is not None and path.endswith(".py"):
            return path
    tail = os.sep + module.replace(".", os.sep)
    endings = (tail + ".py", tail + ".ipynb", os.path.join(tail, "__init__.py"))
    return min((path for path in project.files() if path.endswith(endings)), key=len, default=None)


def _defines(project: Project, path: str, dotted: str) -> bool:
    outline = project.outline(path)
    if outline is None:
        # The file does not parse, which is reported as a finding.
        return True
    first, _, method = dotted.partition(".")
    for node in outline.definitions:
        if node.name == first and isinstance(node, ast.ClassDef):
            return bool(method and node.bases) or any(
                getattr(s, "name", "") == method != "" for s in node.body
            )
    return first in outline.statements or bool(outline.stars)
