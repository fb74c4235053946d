"""Finds `[tool.jaxlint]` for a path, and lets the flags override it."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from typing import Any

from jaxlint.config import PROJECT_MARKERS, Options, Settings
from jaxlint.config.patterns import anchored
from jaxlint.config.text import read_text
from jaxlint.config.validation import checked
from jaxlint.diagnostics import JaxlintError


def resolve(
    start: str, codes: Collection[str], flags: Mapping[str, object]
) -> tuple[Settings, Options]:
    """The nearest `[tool.jaxlint]` at or above a path, under the flags.

    `flags` are keyed like the fields of the result. If `codes` is given, every prefix must match
    one of them.
    """
    start = os.path.abspath(start)
    folder = start if os.path.isdir(start) else os.path.dirname(start)
    home, table = next(
        ((above, table) for above in _upward(folder) if (table := table_in(above)) is not None),
        (None, {}),
    )
    root = home or _project_root(folder)
    where = os.path.join(root, "pyproject.toml")
    values = checked(table, codes, lambda name: f"{where}: `{name}` in [tool.jaxlint]")
    if "baseline" in values:
        values["baseline"] = os.path.join(root, values["baseline"].replace("\\", "/"))
    named = {name.replace("_", "-"): value for name, value in flags.items() if value is not None}
    given = checked(named, codes, lambda name: f"--{name}")
    if "exclude" in given:
        given["exclude"] = tuple(anchored(os.getcwd(), pattern) for pattern in given["exclude"])
    if "select" in given:
        values.pop("ignore", None)
        values.pop("extend_select", None)
    for name in ("ignore", "extend_select", "exclude"):
        given[name] = values.get(name, ()) + given.get(name, ())
    values |= given
    settings = Settings(root, **{k: v for k, v in values.items() if k in Settings._fields})
    return settings, Options(**{k: v for k, v in values.items() if k in Options._fields})


def table_in(folder: str) -> dict[str, Any] | None:
    """The `[tool.jaxlint]` table of this folder's `pyproject.toml`, if it has one."""
    path = os.path.join(folder, "pyproject.toml")
    if not os.path.isfile(path):
        return None
    text = read_text(path, lambda content: b"jaxlint" in content.replace(b"\0", b"").lower())
    if not text:
        return None
    import tomllib

    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        row = re.search(r"at line (\d+)", str(error))
        line = "\n  " + text.split("\n")[int(row[1]) - 1][:200] if row else ""
        raise JaxlintError(f"{path} is not valid TOML: {error}{line}") from None
    tools = document.get("tool")
    tools = tools if isinstance(tools, dict) else {}
    for name in [*document, *(f"tool.{tool}" for tool in tools)]:
        if name != "tool.jaxlint" and re.fullmatch(r"(?i)(tool\.)?jaxlint([-_]jit)?", name):
            raise JaxlintError(f"{path}: [{name}] must be spelt [tool.jaxlint]")
    table = tools.get("jaxlint")
    if table is not None and not isinstance(table, dict):
        raise JaxlintError(f"{path}: `tool.jaxlint` must be a table")
    return table


def _upward(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _project_root(folder: str) -> str:
    """The nearest folder that looks like a project's, else the working one, else this one."""
    too_wide = (os.path.expanduser("~"), os.path.abspath(os.sep))
    above = [candidate for candidate in _upward(folder) if candidate not in too_wide]
    for candidate in above:
        markers = [m for m in PROJECT_MARKERS if os.path.exists(os.path.join(candidate, m))]
        # A package may have a module called `setup`.
        if markers and (markers != ["setup.py"] or not _is_package(candidate)):
            return candidate
    root = os.getcwd() if os.getcwd() in above else folder
    while _is_package(root) and os.path.dirname(root) != root:
        root = os.path.dirname(root)
    return root


def _is_package(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))
