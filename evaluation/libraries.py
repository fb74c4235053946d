#!/usr/bin/env python3
"""Try the ``jaxlint`` command on PATH on working JAX code, pinned one a line in LIST.

    python libraries.py alarms LIST    findings in working code: each is a bug or a false alarm
    python libraries.py restore LIST   delete the authors' static_arg* declarations, run
                                       --fix --unsafe-fixes, and count how many come back
    python libraries.py speed LIST     whole-process time beside pyflakes and a bare ast.parse

A pin is a released wheel, NAME==VERSION, or a whole repository, OWNER/NAME@COMMIT. For those, add
GIT_DIR after LIST: where your clones are, with {owner} and {name} to fill in.
The sources are unpacked once into the user's cache folder and never imported.
The last line printed is the totals, as JSON.
"""

from __future__ import annotations

import ast
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from history import extract
from score import jaxlint

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "jaxlint-libraries")
PARSE_ONLY = """import ast, contextlib, pathlib
for path in pathlib.Path().rglob("*.py"):
    with contextlib.suppress(SyntaxError):
        ast.parse(path.read_bytes())
"""

Function = ast.FunctionDef | ast.AsyncFunctionDef


def download(pin: str, tree: Path) -> None:
    command = ["pip", "download", "-q", "--no-deps", "--only-binary=:all:", "-d", tree.parent, pin]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(tree.parent.glob("*.whl"))) as wheel:
        wheel.extractall(tree, [name for name in wheel.namelist() if name.endswith(".py")])


def unpacked(pin: str, clones: str = "") -> Path:
    """The Python files of one pinned wheel or commit."""
    repository, _, commit = pin.partition("@")
    owner, _, name = repository.partition("/")
    folder = CACHE / (f"{name}-{commit[:8]}" if commit else pin.replace("==", "-"))
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            tree = Path(scratch, "tree")
            if commit:
                extract(clones.format(owner=owner, name=name), commit, tree)
            else:
                download(pin, tree)
            tree.rename(folder)
    return folder


def alarms(trees: list[Path]) -> Counter[str]:
    totals: Counter[str] = Counter(error=0, warning=0)
    for tree in trees:
        totals["lines"] += sum(p.read_bytes().count(b"\n") for p in tree.rglob("*.py"))
        for finding in jaxlint(tree):
            totals[finding["severity"]] += 1
            file = os.path.relpath(tree / finding["filename"], tree)
            place = f"{tree.name}: {file}:{finding['location']['row']}"
            print(finding["severity"], place, finding["code"], finding["message"])
    return totals


def functions(module: ast.Module) -> list[Function]:
    return [node for node in ast.walk(module) if isinstance(node, Function)]


def declarations(function: Function) -> Iterator[tuple[ast.Call, ast.keyword, set[str]]]:
    """Each literal static_arg* keyword on a function's jit decorator, with the names it covers."""
    positional = [a.arg for a in function.args.posonlyargs + function.args.args]
    for call in function.decorator_list:
        if not isinstance(call, ast.Call):
            continue
        if not any(ast.unparse(n) in ("jit", "jax.jit") for n in [call.func, *call.args[:1]]):
            continue
        for keyword in call.keywords:
            if keyword.arg not in ("static_argnums", "static_argnames"):
                continue
            try:
                value = ast.literal_eval(keyword.value)
                items = [value] if isinstance(value, (int, str)) else value
                yield call, keyword, {i if isinstance(i, str) else positional[i] for i in items}
            except (ValueError, IndexError, TypeError):
                continue


def static_names(module: ast.Module) -> list[set[str]]:
    return [{n for *_, names in declarations(f) for n in names} for f in functions(module)]


def strip(path: Path) -> tuple[list[set[str]], list[set[str]]]:
    """Delete a file's declarations, but for a static self; return them before and after."""
    module = ast.parse(path.read_bytes())
    before = static_names(module)
    for function in functions(module):
        for call, keyword, names in list(declarations(function)):
            if not names & {"self", "cls"}:
                call.keywords.remove(keyword)
    after = static_names(module)
    if after != before:
        path.write_text(ast.unparse(module) + "\n", encoding="utf-8")
    return before, after


def restore(trees: list[Path]) -> Counter[str]:
    totals: Counter[str] = Counter(deleted=0, restored=0, invented=0)
    for tree in trees:
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(shutil.copytree(tree, Path(scratch, "project")))
            stripped = {path: strip(path) for path in sorted(copy.rglob("*.py"))}
            jaxlint(copy, "--fix", "--unsafe-fixes")
            for path, (authors, left) in stripped.items():
                module = ast.parse(path.read_bytes())
                if len(functions(module)) != len(authors):
                    totals["files_restructured"] += 1
                    totals["deleted"] += sum(len(a - b) for a, b in zip(authors, left, strict=True))
                    continue
                rows = zip(functions(module), authors, left, static_names(module), strict=True)
                for function, theirs, kept, ours in rows:
                    totals["deleted"] += len(theirs - kept)
                    totals["restored"] += len((theirs - kept) & ours)
                    totals["invented"] += len(ours - theirs)
                    if ours != theirs:
                        place = f"{tree.name}: {path.relative_to(copy)}: {function.name}"
                        print(
                            place, "missing", sorted(theirs - ours), "extra", sorted(ours - theirs)
                        )
    return totals


def speed(trees: list[Path]) -> dict[str, float]:
    """Medians of three interleaved rounds; each ratio is taken within one round."""
    commands = {
        "cold": ["jaxlint", ".", "--no-cache"],
        "warm": ["jaxlint", "."],
        "pyflakes": [sys.executable, "-m", "pyflakes", "."],
        "parse": [sys.executable, "-c", PARSE_ONLY],
    }
    with tempfile.TemporaryDirectory() as scratch:
        copies = [shutil.copytree(tree, Path(scratch, tree.name)) for tree in trees]

        def seconds(command: list[str]) -> float:
            start = time.perf_counter()
            for copy in copies:
                done = subprocess.run(command, cwd=copy, capture_output=True, text=True)
                if done.returncode > 1 or "Traceback (most recent" in done.stderr:
                    raise RuntimeError(f"{command[0]} failed on {copy.name}: {done.stderr[-300:]}")
            return time.perf_counter() - start

        seconds(commands["warm"])
        rounds = [{name: seconds(command) for name, command in commands.items()} for _ in range(3)]
    pairs = [("cold", "pyflakes"), ("cold", "parse"), ("warm", "pyflakes")]
    return {f"{a}/{b}": round(statistics.median(r[a] / r[b] for r in rounds), 3) for a, b in pairs}


def main(argv: list[str]) -> int:
    modes = {"alarms": alarms, "restore": restore, "speed": speed}
    if len(argv) not in (2, 3) or argv[0] not in modes:
        print(__doc__)
        return 2
    trees = [unpacked(pin, *argv[2:]) for pin in Path(argv[1]).read_text().split()]
    print(json.dumps(modes[argv[0]](trees)))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
