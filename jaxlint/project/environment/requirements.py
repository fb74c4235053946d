"""Which releases of JAX a project's requirements admit."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import TYPE_CHECKING

from jaxlint.config import Version
from jaxlint.project.environment.manifests import Declaration, Dialect, declarations

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_CLAUSE = r"(\^|[<>=!~]*)\s*v?(\d+(?:\.\d+)*)(\.?\*|\.x)?((?:\.?[a-z]+\d*)?)"


class Requirements:
    """Requirements may hold for different extras or platforms, so any one of them may apply."""

    def __init__(self, root: str) -> None:
        # For each requirement that constrains the version, its alternatives.
        self._constraints = list(filter(None, map(_alternatives, declarations(root))))

    def admit(self, version: Version) -> bool:
        """Whether they admit a release, or one of them does and the others want a newer one."""
        newest = self.newest()
        fits = [_admits(constraint, version) for constraint in self._constraints]
        return not fits or (any(fits) and (newest is None or version <= newest))

    def newest(self) -> Version | None:
        """The lowest of their upper bounds, as the oldest JAX raises the fewest errors."""
        admitted = (releases[-1] for releases in map(_admitted, self._constraints) if releases)
        return min((release for release in admitted if release != _UNRELEASED), default=None)

    def oldest(self) -> Version | None:
        """The lowest of the lower bounds that they state."""
        bounded = (c for c in self._constraints if not _admits(c, (0, 0, 0)))
        return min((releases[0] for releases in map(_admitted, bounded) if releases), default=None)


# Admitted by any requirement that has no upper bound.
_UNRELEASED = (9999, 0, 0)


@cache
def _releases() -> list[Version]:
    import json

    with open(os.path.join(os.path.dirname(__file__), "releases.json"), encoding="utf-8") as file:
        last_patches = json.load(file)
    return [
        (*map(int, series.split(".")), patch)
        for series, last in last_patches.items()
        for patch in range(last + 1)
    ]


def _admits(constraint: list[SpecifierSet], version: Version) -> bool:
    return any(option.contains(".".join(map(str, version))) for option in constraint)


def _admitted(constraint: list[SpecifierSet]) -> list[Version]:
    """In order. A release that a constraint names exists, whether it is known or not."""
    named = (
        (*map(int, re.findall(r"\d+", clause.version)[:3]), 0, 0)[:3]
        for option in constraint
        for clause in option
    )
    candidates = {*_releases(), *named, _UNRELEASED}
    return sorted(release for release in candidates if _admits(constraint, release))


def _alternatives(declaration: Declaration) -> list[SpecifierSet]:
    """Empty for a requirement that admits any release, or that cannot be read."""
    dialect, text = declaration
    if not any(map(str.isdigit, text)):
        return []
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

    try:
        if dialect is Dialect.PEP_508:
            options = [Requirement(text).specifier]
        else:
            options = [SpecifierSet(_standard(dialect, part)) for part in re.split(r"\|+", text)]
    except ValueError:
        return []
    return options if all(map(len, options)) else []


def _standard(dialect: Dialect, constraint: str) -> str:
    """Poetry's or conda's constraint, in the standard's spelling."""
    if dialect is Dialect.CONDA:
        # A build may follow the version, after a space or a second equals sign.
        constraint = re.sub(r"(?<=[\d*])(=|\s+(?![<>=!~,\s])).*", "", constraint.strip())
    clauses = []
    for operator, number, wildcard, suffix in re.findall(_CLAUSE, constraint):
        parts = number.split(".")
        if operator in ("^", "~"):
            # A caret keeps the first part that is not zero, and a tilde the minor version.
            kept = next((i + 1 for i, part in enumerate(parts) if int(part)), len(parts))
            clauses += [f">={number}", f"=={'.'.join(parts[: kept if operator == '^' else 2])}.*"]
        elif operator in ("", "=", "==", "!="):
            is_prefix = wildcard or (dialect is Dialect.CONDA and operator == "=")
            clauses.append(
                f"{'!=' if operator == '!=' else '=='}{number}{'.*' if is_prefix else suffix}"
            )
        else:
            clauses.append(f"{operator}{number}{suffix}")
    return ",".join(clauses)
