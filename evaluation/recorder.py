"""A pytest plugin that notes what a project's functions really receive while its tests run.

    PYTHONPATH=JAXLINT/evaluation REACH_OUT=seen.tsv pytest -p recorder [TESTS]

Run it in the root of the project. It takes one case of each test, from each file in turn, until
REACH_SECONDS (240) of CPU are spent, and keeps only what passing tests showed. A parameter is

    traced   if it was a tracer in some call
    eager    if it was a concrete JAX or NumPy array in every call, and no caller was being traced
    host     if it was a Python bool, int or str in every call, some of them under a trace
"""

from __future__ import annotations

import itertools
import os
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import jax
import numpy as np
import pytest
from jax._src.core import trace_state_clean

ROOT = f"{Path.cwd()}{os.sep}"
SECONDS = float(os.environ.get("REACH_SECONDS", 240))
SECONDS_FOR_ONE_TEST = 20

Parameter = tuple[str, int, str, str]
kept: dict[Parameter, set[str]] = defaultdict(set)
pending: dict[Parameter, set[str]] = defaultdict(set)


def sort_of(value: object) -> str:
    if isinstance(value, jax.core.Tracer):
        return "traced"
    if isinstance(value, (jax.Array, np.ndarray)):
        return "eager" if trace_state_clean() else "other"
    if type(value) in (bool, int, str):
        return "scalar" if trace_state_clean() else "host"
    return "other"


def note(frame: FrameType, event: str, _: object) -> None:
    code = frame.f_code
    is_generator = code.co_flags & 0x20
    if code.co_filename.startswith(ROOT) and not code.co_name.startswith("<") and not is_generator:
        for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
            key = (code.co_filename.removeprefix(ROOT), code.co_firstlineno, code.co_name, name)
            pending[key].add(sort_of(frame.f_locals.get(name)))


def label(sorts: set[str]) -> str | None:
    if "traced" in sorts:
        return "traced"
    if sorts == {"eager"}:
        return "eager"
    return "host" if sorts - {"scalar"} == {"host"} else None


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    files: dict[Path, dict[str, pytest.Item]] = defaultdict(dict)
    for item in items:
        files[item.path].setdefault(item.nodeid.partition("[")[0].rstrip("0123456789"), item)
    rounds = itertools.zip_longest(*(tests.values() for tests in files.values()))
    items[:] = [item for turn in rounds for item in turn if item is not None]


def give_up(*_: object) -> None:
    raise TimeoutError


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Iterator[None]:
    if time.process_time() > SECONDS:
        pytest.exit("time is up")
    pending.clear()
    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_ONE_TEST)
    sys.settrace(note)
    try:
        return (yield)
    finally:
        sys.settrace(None)
        signal.setitimer(signal.ITIMER_PROF, 0)


def pytest_runtest_logreport(report: Any) -> None:
    if report.when == "call" and report.passed:
        for key, sorts in pending.items():
            kept[key] |= sorts
        rows = [(*key, kind) for key, sorts in sorted(kept.items()) if (kind := label(sorts))]
        text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
        Path(os.environ["REACH_OUT"]).write_text(text)
