"""Whether the project's running code is about to catch an exception, and whether on purpose."""

from __future__ import annotations

import ast
import re
from types import FrameType
from typing import Literal

from .. import journal
from ..faults import tree_of

_EXPECTING = ("raises", "Raises", "RaisesRegex", "suppress")


def catcher(error: BaseException, caller: FrameType) -> Literal["expected", "broadly"] | None:
    """How the project's running code is going to catch this exception, if it is."""
    names = {kind.__name__ for kind in type(error).__mro__} - {"Exception", "BaseException"}
    for frame in journal.project_frames(caller):
        if _expects_failure(frame):
            return "expected"
        for node in reversed(_blocks_around(frame)):
            if isinstance(node, ast.With):
                calls = [i.context_expr for i in node.items if isinstance(i.context_expr, ast.Call)]
                if any(ast.unparse(call.func).endswith(_EXPECTING) for call in calls):
                    return "expected"
                continue
            for handler in node.handlers:
                named = set(re.findall(r"\w+", ast.unparse(handler.type))) if handler.type else None
                broad = named is None or bool(named & {"Exception", "BaseException"})
                if broad or (named and named & names):
                    if isinstance(handler.body[-1], ast.Raise):
                        break
                    return "broadly" if broad else "expected"
    return _called_by_assert_raises(caller)


def _blocks_around(frame: FrameType) -> list[ast.Try | ast.With]:
    row, first = frame.f_lineno or 0, frame.f_code.co_firstlineno
    return [
        node
        for node in ast.walk(tree_of(frame.f_code.co_filename))
        if isinstance(node, (ast.Try, ast.With))
        and first <= node.lineno
        and node.body[0].lineno <= row <= (node.body[-1].end_lineno or 0)
    ]


def _expects_failure(frame: FrameType) -> bool:
    return any(
        re.search("xfail|expectedFailure", ast.unparse(decorator))
        for node in ast.walk(tree_of(frame.f_code.co_filename))
        if isinstance(node, ast.FunctionDef)
        and node.decorator_list
        and node.decorator_list[0].lineno == frame.f_code.co_firstlineno
        for decorator in node.decorator_list
    )


def _called_by_assert_raises(frame: FrameType | None) -> Literal["expected"] | None:
    while frame is not None:
        if re.match(r"raises$|assertRaises|assert_raises", frame.f_code.co_name):
            return "expected"
        frame = frame.f_back
    return None
