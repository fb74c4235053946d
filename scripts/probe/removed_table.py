"""The rows of `removed.json`, which are the fields of a `Removal`, and those of `added.json`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from probe.driver import Rows, Version, release, run
from probe.presence import is_in_source
from probe.retired import ADVICE, DROP_IN, WRITTEN_BY_FIXES


def ask(python: str, names: list[str]) -> Any:
    done = run(python, ["probe.presence"], names)
    if done.returncode:
        raise RuntimeError(f"cannot probe {python}:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout)


def successor(name: str, replacement: str) -> str:
    """The replacement, spelt so that it can be probed."""
    return f"{name.partition('(')[0]}({replacement}=)" if name.endswith("=)") else replacement


def _release_in(source: Path) -> Version:
    return tuple(map(int, next(source.glob("jax-*-info")).name.split("-")[1].split(".")[:3]))


def last_patches(pythons: list[str], sources: list[Path]) -> Rows:
    releases = sorted([*map(release, pythons), *map(_release_in, sources)])
    return {f"{major}.{minor}": patch for major, minor, patch in releases}


def _presence(pythons: list[str], sources: list[Path], names: list[str]) -> dict[Version, Rows]:
    found = {
        _release_in(root): {name: is_in_source(root, name) for name in names} for root in sources
    }
    return found | {release(python): ask(python, names) for python in pythons}


def _unset(name: str) -> str:
    return name.replace("=)", "=None)")


def tables(pythons: list[str], sources: list[Path], functions: list[str]) -> tuple[Rows, Rows]:
    """The removals, and the first release of each of `functions` that the oldest one lacks.

    A version is exact where the release before it was given too.
    """
    names = {*DROP_IN, *ADVICE}
    successors = {successor(name, replacement) for name, replacement in DROP_IN.items()}
    written = {*functions, *WRITTEN_BY_FIXES}
    present = _presence(
        pythons, sources, sorted({*names, *map(_unset, names), *successors, *written})
    )
    releases = sorted(present)
    newest = present[releases[-1]]

    def first_after(name: str, state: bool) -> Version:
        """The release after the last one in which the name's presence was `state`."""
        found = [i for i, version in enumerate(releases) if present[version][name] is state]
        return releases[found[-1] + 1] if found else ()

    rows: Rows = {}
    for name in sorted(names):
        if newest[name]:
            continue
        # Empty for a name that none of these releases has.
        removed = first_after(name, True)
        unset = None if newest[_unset(name)] else first_after(_unset(name), True) or removed
        replacement, advice = DROP_IN.get(name, ""), ADVICE.get(name, "")
        probed = successor(name, replacement)
        if replacement and not newest[probed]:
            raise ValueError(f"{name}: its replacement, {replacement}, is gone too")
        if replacement:
            advice = f"use `{replacement}=`" if "(" in name else f"use `{replacement}`"
        since = first_after(probed, False) if replacement else ()
        rows[name] = [removed or unset or (), replacement, since, advice, unset]
    added = {name: first_after(name, False) for name in written if newest[name]}
    return rows, {name: release for name, release in added.items() if release}
