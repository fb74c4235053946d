"""Find which of the project's functions a transform was given, through whatever wraps it."""

from __future__ import annotations

import functools
import inspect
from types import FrameType, FunctionType, MethodType
from typing import Any

from .. import journal
from ..protocol import Function

_DEPTH = 20


def identify(function: Any, transform: str, caller: FrameType) -> Function | None:
    """None when a library applies the transform for its own ends."""
    own = project_function(function)
    if not journal.project_file(caller.f_code.co_filename):
        if transform not in ("jit", "pmap"):
            return None
        own = own or _handed_to_library(caller)
        if own is None:
            return None
    wraps = [journal.line_of(frame) for frame in journal.project_frames(caller)[:4]]
    if own is None:
        name, line = _foreign_name(function), wraps[0]
    else:
        code = own.__code__
        name = getattr(code, "co_qualname", own.__qualname__)
        line = journal.project_file(code.co_filename) or "", code.co_firstlineno
    return {"name": name, "line": line, "wraps": wraps, "transform": transform, "foreign": not own}


def project_function(function: Any) -> FunctionType | None:
    """The innermost function of the project under partials, methods and decorators."""
    found = None
    for _ in range(_DEPTH):
        if isinstance(function, FunctionType) and journal.project_file(
            function.__code__.co_filename
        ):
            found = function
        function = _inside(function)
        if function is None:
            break
    return found


def _inside(function: Any) -> Any:
    if isinstance(function, functools.partial):
        return function.func
    if isinstance(function, MethodType):
        return function.__func__
    if not callable(function) or isinstance(function, type):
        return None
    if _is_a_wrapper(function):
        return getattr(function, "__wrapped__", None)
    call = inspect.getattr_static(type(function), "__call__", None)
    return call if isinstance(call, FunctionType) or _is_a_wrapper(call) else None


def _is_a_wrapper(function: Any) -> bool:
    """A static look-up, since the user's `__getattr__` may do anything."""
    return inspect.getattr_static(function, "__wrapped__", None) is not None


def _handed_to_library(frame: FrameType | None) -> FunctionType | None:
    """The project's function among the first arguments of the library calls that led here."""
    while frame is not None and not journal.project_file(frame.f_code.co_filename):
        code = frame.f_code
        if code.co_name == "<module>":
            return None
        if "jit" in code.co_name or "pmap" in code.co_name or "wrapped_fn" in code.co_name:
            names = code.co_varnames[: min(code.co_argcount, 1)] + code.co_freevars
            for name in names:
                own = project_function(frame.f_locals.get(name))
                if own:
                    return own
        frame = frame.f_back
    return None


def _foreign_name(function: Any) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    named = function if hasattr(function, "__qualname__") else type(function)
    module = (getattr(named, "__module__", None) or "").replace("._src", "")
    return f"{module}.{named.__qualname__}".lstrip(".")
