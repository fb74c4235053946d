#!/usr/bin/env python3
"""Try the ``jaxlint`` command on PATH on working JAX code, pinned one a line in LIST.

    python libraries.py alarms LIST    findings in working code: each is a bug or a false alarm
    python libraries.py restore LIST   delete the authors' static_arg* declarations, run
                                       --fix --unsafe-fixes, and count how many come back
    python libraries.py speed LIST     whole-process time beside pyflakes and ty: with an empty
                                       cache, a full one, and after edits: to a function drawn at
                                       random, and to the most imported file

A pin is a released wheel, NAME==VERSION, or a whole repository, OWNER/NAME@COMMIT. For those, add
GIT_DIR after LIST: where your clones are, with {owner} and {name} to fill in.
The sources are unpacked once into the user's cache folder and never imported.
The last line printed is the totals, as JSON.
"""

from __future__ import annotations

import ast
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from history import extract
from score import jaxlint

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "jaxlint-libraries")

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


def most_imported(tree: Path) -> Path:
    """Of the modules that define a function, the one whose name most files import."""
    texts = {path: path.read_text("utf-8", "replace") for path in sorted(tree.rglob("*.py"))}
    imports = (" ".join(re.findall(r"(?m)^\s*(?:from|import) .*", text)) for text in texts.values())
    counts = Counter(word for lines in imports for word in set(re.findall(r"\w+", lines)))
    defining = [path for path, text in texts.items() if re.search(r"(?m)^ *def ", text)]
    stems = Counter(path.stem for path in texts)
    return max(defining, key=lambda path: counts[path.stem] / stems[path.stem])


def add_a_function(path: Path) -> None:
    path.write_bytes(path.read_bytes() + b"\n\ndef added(x):\n    return x\n")


def any_function(tree: Path) -> tuple[Path, int]:
    """A file, and which of its functions: drawn from the whole project, the same every time."""
    places = []
    for path in sorted(tree.rglob("*.py")):
        with suppress(SyntaxError):
            places += ((path, n) for n in range(len(functions(ast.parse(path.read_bytes())))))
    return random.Random(0).choice(places)


def change_a_function(path: Path, which: int = 0) -> None:
    """Put a statement into one of the file's functions, which moves all that follows."""
    lines = path.read_bytes().split(b"\n")
    in_order = sorted(functions(ast.parse(path.read_bytes())), key=lambda node: node.lineno)
    last = in_order[which].body[-1]
    row = min(node.lineno for node in [last, *getattr(last, "decorator_list", ())]) - 1
    if not lines[row][: last.col_offset].strip():
        lines.insert(row, lines[row][: last.col_offset] + b"changed = 1")
    path.write_bytes(b"\n".join([*lines, b""]))


def speed(trees: list[Path]) -> dict[str, float]:
    """Wall time as a multiple of pyflakes', then CPU time. The tools take turns on each project."""
    wall: Counter[str] = Counter()
    cpu: Counter[str] = Counter()
    peak = 0
    for tree in trees:
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(shutil.copytree(tree, Path(scratch, tree.name)))
            edited, (other, which) = most_imported(copy), any_function(copy)
            steps = [
                ("pyflakes", [sys.executable, "-m", "pyflakes", "."], None),
                ("ty", ["ty", "check", "--exit-zero", "."], None),
                ("cold", ["jaxlint", "."], None),
                ("warm", ["jaxlint", "."], None),
                ("any changed", ["jaxlint", str(other)], partial(change_a_function, which=which)),
                ("function added", ["jaxlint", str(edited)], add_a_function),
                ("function changed", ["jaxlint", str(edited)], change_a_function),
            ]
            row = []
            for name, command, edit in steps:
                if edit:
                    edit(Path(command[1]))
                seconds, usage = timed(command, copy, Path(scratch, "cache"))
                wall[name] += seconds
                cpu[name] += usage.ru_utime + usage.ru_stime
                peak = max(peak, usage.ru_maxrss if command[0] == "jaxlint" else 0)
                row.append(f"{name} {seconds:.2f} ({usage.ru_utime + usage.ru_stime:.2f})")
            print(f"{tree.name}, {edited.name}: seconds (CPU)", *row, sep="; ", flush=True)
    totals = {
        f"{name}/pyflakes{unit}": round(times[name] / times["pyflakes"], 2)
        for unit, times in (("", wall), (" CPU", cpu))
        for name in list(times)[1:]
    }
    return totals | {"peak MB of a process": peak // 1024}


def timed(command: list[str], folder: Path, cache: Path) -> tuple[float, Any]:
    # On Linux the cache's place is looked up, as it is for most users.
    places = {"JAXLINT_CACHE_DIR": "" if sys.platform == "linux" else str(cache)}
    environment = os.environ | places | {"XDG_CACHE_HOME": str(cache)}
    with tempfile.TemporaryFile() as said:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=said
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        said.seek(0)
        errors = said.read().decode(errors="replace")
    if process.returncode not in (0, 1) or "Traceback (most recent" in errors:
        raise RuntimeError(f"{command[0]} failed on {folder.name}: {errors[-300:]}")
    return seconds, usage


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
