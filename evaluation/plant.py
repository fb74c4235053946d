#!/usr/bin/env python3
"""Plant a fault in real projects, where real JAX would meet it, and count how many jaxlint finds.

    python plant.py LABELS_DIR GIT_DIR [PART_OF_NAME ...]

LABELS_DIR has a file OWNER+NAME.tsv for each project: its commit, then what `recorder.py` saw.
GIT_DIR says where your clones are, with {owner} and {name} to fill in. Their code is never run.

The fault is `numpy.asarray(parameter)` as a function's first statement, which raises exactly when
the parameter is a tracer. A quarter of the functions are planted at a time. Prints a line for each
probe that went badly, one for each project, then the totals as one line of JSON.
"""

from __future__ import annotations

import ast
import json
import shutil
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from history import extract
from score import jaxlint

ROUNDS = 4


class Probe(NamedTuple):
    file: str
    row: int
    function: str
    parameter: str
    kind: str


def plant(path: Path, probes: list[Probe]) -> dict[int, Probe]:
    """Write the probes into a file, and return them by the row that each now has."""
    text = path.read_text(encoding="utf-8")
    lines = text.split("\n")
    bodies = {
        (min(n.lineno for n in [node, *node.decorator_list]), node.name): node
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef)
    }
    places = []
    for probe in probes:
        function = bodies[probe.row, probe.function]
        documented = ast.get_docstring(function) is not None and len(function.body) > 1
        first = function.body[documented]
        row = min(n.lineno for n in [first, *getattr(first, "decorator_list", [])])
        indent = lines[row - 1][: first.col_offset]
        if not indent.strip():
            places.append((row, indent, probe))
    planted = {}
    for shift, (row, indent, probe) in enumerate(sorted(places)):
        statement = f"import numpy as _host; _host.asarray({probe.parameter})"
        lines.insert(row - 1 + shift, indent + statement)
        planted[row + shift] = probe
    path.write_text("\n".join(lines), encoding="utf-8")
    return planted


def judge(tree: Path, probes: list[Probe]) -> dict[Probe, str]:
    by_file = defaultdict(list)
    for probe in probes:
        by_file[probe.file].append(probe)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(tree, Path(scratch, "project"))).resolve()
        planted = {root / file: plant(root / file, some) for file, some in by_file.items()}
        said = defaultdict(list)
        for finding in jaxlint(root, "--select", "JAX101"):
            said[root / finding["filename"], finding["location"]["row"]].append(finding["severity"])
    return {
        probe: min(said[path, row], default="silent")
        for path, rows in planted.items()
        for row, probe in rows.items()
    }


def score(labels: Path, clones: str) -> Counter[str]:
    owner, name = labels.stem.split("+")
    git_dir = clones.format(owner=owner, name=name)
    if not Path(git_dir).exists():
        sys.exit(f"no clone of {owner}/{name}")
    commit, *lines = labels.read_text().splitlines()
    rounds = defaultdict(list)
    for file, row, *rest in (line.split("\t") for line in lines):
        rounds[zlib.crc32(f"{file}:{row}".encode()) % ROUNDS].append(Probe(file, int(row), *rest))
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        extract(git_dir, commit, Path(scratch))
        for probes in rounds.values():
            for probe, verdict in judge(Path(scratch), probes).items():
                totals.update([probe.kind, f"{probe.kind}_{verdict}"])
                if verdict != ("error" if probe.kind == "traced" else "silent"):
                    place = f"{name} {probe.file}:{probe.row} {probe.function}({probe.parameter})"
                    print(f"{probe.kind} {verdict:8} {place}")
    print(f"{name}:", json.dumps(totals, sort_keys=True), flush=True)
    return totals


def main(argv: list[str]) -> int:
    if len(argv) < 2:
        print(__doc__)
        return 2
    parts = argv[2:] or [""]
    files = [f for f in sorted(Path(argv[0]).glob("*.tsv")) if any(p in f.name for p in parts)]
    print(json.dumps(sum((score(f, argv[1]) for f in files), Counter()), sort_keys=True))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
