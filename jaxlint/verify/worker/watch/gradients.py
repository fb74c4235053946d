"""Records the derivatives that `calls` does not: those of `jvp` and its kin, and of libraries."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .. import journal
from ..protocol import DIFFERENTIATING, Event, Function, Line
from . import calls, coverage, snapshots


def patch(module: ModuleType) -> None:
    """Call this before `patches` wraps the same transforms for the project's own code."""
    for name in DIFFERENTIATING:
        setattr(module, name, _of_function(getattr(module, name), name))
    for name in ("jvp", "vjp", "linearize"):
        setattr(module, name, _at_point(getattr(module, name), name))


def _of_function(real: Callable[..., Any], name: str) -> Callable[..., Any]:
    @functools.wraps(real)
    def transform(*args: Any, **options: Any) -> Any:
        derivative = real(*args, **options)
        if not args:
            return derivative

        @functools.wraps(derivative)
        def call(*args: Any, **kwargs: Any) -> Any:
            run = functools.partial(derivative, *args, **kwargs)
            return _record(name, run, (args, kwargs), lambda result: result, sys._getframe(1))

        return call

    return transform


def _at_point(real: Callable[..., Any], name: str) -> Callable[..., Any]:
    @functools.wraps(real)
    def call(*args: Any, **options: Any) -> Any:
        def values(result: Any) -> Any:
            """What `vjp` or `linearize` returns is compared by applying it to all-ones vectors."""
            if name == "jvp":
                return result
            seeds = jax.tree.map(_ones, args[1:] if name == "linearize" else (result[0],))
            return result[0], result[1](*seeds)

        run = functools.partial(real, *args, **options)
        return _record(name, run, args[1:], values, sys._getframe(1))

    return call


def _ones(leaf: Any) -> Any:
    if jnp.issubdtype(jnp.result_type(leaf), jnp.inexact):
        return jnp.ones_like(leaf)
    return np.zeros(np.shape(leaf), jax.dtypes.float0)


def _record(
    name: str,
    run: Callable[[], Any],
    arguments: Any,
    values: Callable[[Any], Any],
    caller: FrameType,
) -> Any:
    frames = [] if calls.is_nested() or calls.thread.in_gradient else journal.project_frames(caller)
    if not frames or not snapshots.is_concrete(arguments):
        return run()
    owner = frames[0].f_code
    function: Function = {
        "name": f"{name} in {owner.co_name}",
        "line": (journal.line_of(frames[0])[0], owner.co_firstlineno),
        "wraps": [],
        "transform": name,
        "foreign": False,
    }
    index = calls.progress.host_calls[calls.key_of(function)]
    calls.progress.host_calls[calls.key_of(function)] += 1
    noted = index < calls.FIRST_CALLS and snapshots.affordable()
    event: Event = {"kind": "host", "function": function, "index": index, "differentiated": True}
    before = snapshots.capture(arguments) if noted else []
    lines: set[Line] = set()
    calls.thread.in_gradient = True
    try:
        with coverage.collecting(lines, noted):
            result = run()
        if noted:
            with contextlib.suppress(Exception):
                event["snapshot"] = snapshots.save(before, values(result))
    finally:
        calls.thread.in_gradient = False
    if noted:
        journal.emit({**event, "inner": [], "lines": sorted(lines)})
        calls.count(event)
    return result
