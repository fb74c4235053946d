"""Values that a jitted function reads from outside itself, and keeps as they were at first."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant
from jaxlint.events import Argument, StaleCapture
from jaxlint.models.arrays.shapes import shape_of
from jaxlint.models.python.signatures import underlying
from jaxlint.project.index.summary import dotted
from jaxlint.values import Array, Const, Dict, Function, Host, Instance, Scope, Site, Value, Wrap

_MAX_FUNCTIONS = 12


class _Capture(NamedTuple):
    value: Value
    site: Site


class _Compiled(dict[object, dict[tuple[Scope, str], _Capture]]):
    """By jitted function and all that makes it trace again: what it captured."""


def check(wrap: Wrap, call: Call, arguments: list[Argument]) -> None:
    """Call this once the function has been traced, so that what it reads has been evaluated."""
    function = underlying(wrap.inner)[0]
    if not isinstance(function, Function):
        return
    now = dict(_captures(function))
    signature = tuple(
        (a.name, constant(a.value, a.value) if a.static else shape_of(a.value)) for a in arguments
    )
    then = call.frame.run.notes(_Compiled).setdefault((wrap, signature), now)
    for (scope, name), old in then.items():
        new = now.get((scope, name))
        if new is not None and _differs(old.value, new.value):
            event = StaleCapture(wrap, name)
            event.steps = ((old.site, f"`{name}` is read here, once, when the function is traced"),)
            call.frame.emit(call.node, event)
            return


def _captures(function: Function) -> Iterator[tuple[tuple[Scope, str], _Capture]]:
    functions = [function]
    for one in functions:
        for node in _outer_reads(one.code):
            scope, value = _read(one.scope, node)
            if isinstance(value, Function):
                if value not in functions and len(functions) < _MAX_FUNCTIONS:
                    functions.append(value)
            elif isinstance(value, (Const, Host, Array)):
                yield (scope, ast.unparse(node)), _Capture(value, Site(one.site.path, node))


def _read(scope: Scope, node: ast.expr) -> tuple[Scope, Value | None]:
    """The value of a name, or of a plain field or entry of one, without running anything."""
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        holder, owner = _read(scope, node.value)
        if isinstance(node, ast.Attribute):
            return holder, owner.fields.get(node.attr) if isinstance(owner, Instance) else None
        key = getattr(node.slice, "value", None) if isinstance(node.slice, ast.Constant) else node
        return holder, owner.entries.get(key) if isinstance(owner, Dict) else None
    name = dotted(node)
    while name not in scope.vars and scope.parent is not None:
        scope = scope.parent
    return scope, scope.vars.get(name)


@lru_cache(maxsize=1024)
def _outer_reads(function: ast.AST) -> tuple[ast.expr, ...]:
    """What a function reads of names that it neither binds nor changes."""
    own: set[str] = set()
    reads: dict[str, ast.expr] = {}
    body = getattr(function, "body", [])
    parts = [getattr(function, "args", function), *(body if isinstance(body, list) else [body])]
    defaults = {n for part in parts[:1] for n in ast.walk(part) if isinstance(n, ast.expr)}
    for node in (node for part in parts for node in ast.walk(part) if node not in defaults):
        if isinstance(node, ast.arg):
            own.add(node.arg)
        elif isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)) and dotted(node):
            if not isinstance(node.ctx, ast.Load):
                own.add(dotted(node).partition(".")[0])
            elif not any(isinstance(inner, ast.Call) for inner in ast.walk(node)):
                reads.setdefault(ast.unparse(node), node)
    return tuple(node for node in reads.values() if dotted(node).partition(".")[0] not in own)


def _differs(old: Value, new: Value) -> bool:
    if isinstance(old, Const) and isinstance(new, Const):
        return bool(old.value != new.value)
    return old is not new
