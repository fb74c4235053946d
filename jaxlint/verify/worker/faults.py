"""Describe an exception: where in the project it arose, and whose fault it is."""

from __future__ import annotations

import ast
import functools
import os
import re
import sys
import tokenize
import traceback
from types import FrameType
from typing import Literal

from . import journal
from .protocol import NOTEBOOK_CODE, Fault, Line, names_a_tracer

# The most characters of a message's opening, and of all of it, which may hold a model's weights.
_OPENING, _WHOLE = 240, 10_000
# Links, colours, addresses, and tracebacks that JAX quotes or remarks on.
_NOISE = re.compile(
    r"\x1b\[[\d;]*m| at 0x[0-9a-f]+|(See|For more (info\w*|details),? see):? https?://\S+"
    r"|-*\s*For simplicity, JAX has removed.*|Traceback \(most recent call last\):\n([ \t].*\n)*"
)
# Where JAX's messages turn from the fault to its history.
_APPENDIX = re.compile(
    r"\n\s*\n|The error occurred while|This (concrete )?value|This \w*Tracer|See https?:"
    r"|The error was:|JAX transformations require|This typically means"
)
_BLAMED = re.compile(r"(?:tracing the function|value leaked was) \S+ at (.+?):(\d+)")
_MACHINE = re.compile(
    r"RESOURCE_EXHAUSTED|[Oo]ut of memory|devices are available|Number of devices"
    r"|Unknown backend|Unable to initialize backend|Unsupported backend|local_device_count"
)
_JAX_NAME = re.compile(r"(module|from|named) '(jax|jax\.[\w.]+)'|^jax\.[\w.]+ (was|is|has been) ")
_DONATED = re.compile(r"Array has been deleted|[Bb]uffer has been deleted or donated")
_REPORTED = "_jaxlint_reported"


def describe(error: BaseException, caller: FrameType | None = None) -> Fault:
    """`caller` is the frame beyond the traceback's first, for an exception still on its way out."""
    frames = [
        (*journal.line_of(frame), 0, frame.f_lineno or 1, 0, frame.f_code.co_name)
        for frame in reversed(journal.project_frames(caller))
    ]
    for entry in traceback.extract_tb(error.__traceback__):
        file, row = journal.project_file(entry.filename), entry.lineno or 1
        if file:
            column, end = getattr(entry, "colno", 0) or 0, getattr(entry, "end_colno", 0) or 0
            end_row = getattr(entry, "end_lineno", row) or row
            frames.append((file, row, column, end_row, end, entry.name))
    text = _text(error)
    fault: Fault = {
        "type": type(error).__name__,
        "message": _opening(text),
        "explanation": _whole(text),
        "frames": frames[:10] + frames[10:][-30:],
        "cause": _cause(error, text),
        "blames": _blamed(text),
        "repairable": bool(_JAX_NAME.search(text)),
    }
    # A Python or NumPy value stands where jit would have made a JAX array, or the other way round.
    mistyped = fault["cause"] == "tracing" and isinstance(error, TypeError)
    fault["repairable"] |= names_a_tracer(fault) or mistyped or isinstance(error, AttributeError)
    return fault


def mark_reported(error: BaseException) -> None:
    error.__dict__[_REPORTED] = True


def report_uncaught(error: BaseException) -> None:
    if _REPORTED not in error.__dict__ and not isinstance(error, KeyboardInterrupt):
        journal.emit({"kind": "fault", "fault": describe(error)})


def _text(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"it called `sys.exit({error.code!r})`"
    try:
        return str(error)
    except Exception:
        return ""


def _whole(text: str) -> str:
    text = _NOISE.sub("", text).replace(journal.job["copy"] + os.sep, "")
    # JAX ends some sentences with a new line alone.
    text = " ".join(re.sub(r"(?<=[\w\])])\n+(?=[A-Z][a-z]+ )", ". ", text).split())
    half = _WHOLE // 2
    return text.rstrip(".:; ") if len(text) <= _WHOLE else f"{text[:half]} ... {text[-half:]}"


def _opening(text: str) -> str:
    return _whole(_APPENDIX.split(text.strip(), maxsplit=1)[0])[:_OPENING]


def _blamed(text: str) -> Line | None:
    found = _BLAMED.search(text)
    file = journal.project_file(found[1]) if found else None
    return (file, int(found[2])) if found and file else None


def _cause(error: BaseException, text: str) -> Literal["tracing", "machine", "other"]:
    if isinstance(error, (AttributeError, ImportError)) and _JAX_NAME.search(text):
        return "tracing"
    if isinstance(error, (OSError, ImportError, MemoryError, EOFError)) or _MACHINE.search(text):
        return "machine"
    if type(error).__module__.split(".")[0] in ("jax", "jaxlib") or "Tracer" in text:
        return "tracing"
    if _DONATED.search(text):
        return "tracing"
    # JAX takes its own frames out of a traceback, and leaves this note when it does.
    filtered = [*getattr(error, "__notes__", ()), type(error.__cause__).__name__]
    if any(re.search("JAX has removed|SimplifiedTraceback|Unfiltered", n) for n in filtered):
        return "tracing" if isinstance(error, (TypeError, ValueError, IndexError)) else "other"
    entries = traceback.extract_tb(error.__traceback__)
    home = os.path.dirname(getattr(sys.modules.get("jax"), "__file__", None) or "?") + os.sep
    by_jax = bool(entries) and entries[-1].filename.startswith(home)
    return (
        "tracing" if by_jax and isinstance(error, (TypeError, ValueError, IndexError)) else "other"
    )


@functools.cache
def tree_of(filename: str) -> ast.Module:
    try:
        with tokenize.open(filename) as file:
            return ast.parse(file.read())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def tests_a_bare_value(fault: Fault) -> bool:
    """Whether the fault is `if x:` on a plain name, which would pass for None or a container."""
    if fault["type"] != "TracerBoolConversionError" or not fault["frames"]:
        return False
    file, row = fault["frames"][-1][:2]
    tests: list[ast.expr] = []
    for node in ast.walk(tree_of(source_path(file))):
        if isinstance(node, (ast.If, ast.IfExp, ast.While, ast.Assert)):
            tests.append(node.test)
        elif isinstance(node, ast.BoolOp):
            tests += node.values
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            tests.append(node.operand)
        elif isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
            tests += node.comparators
    plain = (ast.Name, ast.Attribute, ast.Subscript)
    return any(isinstance(test, plain) and test.lineno == row for test in tests)


def source_path(file: str) -> str:
    """Where the code of a project file is, in the copy."""
    path = os.path.join(journal.job["copy"], file)
    return path + NOTEBOOK_CODE if os.path.exists(path + NOTEBOOK_CODE) else path
