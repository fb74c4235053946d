"""The variables that a function takes from the functions around it."""

from __future__ import annotations

import ast
from functools import lru_cache

from jaxlint.values import Function, Value


def captured(function: Function) -> dict[str, Value]:
    found: dict[str, Value] = {}
    scope = function.scope
    while scope.parent is not None:
        found = {n: scope.vars[n] for n in _free_names(function.node) if n in scope.vars} | found
        scope = scope.parent
    return found


@lru_cache(maxsize=4096)
def _free_names(node: ast.AST) -> tuple[str, ...]:
    own = {one.arg for one in ast.walk(getattr(node, "args", node)) if isinstance(one, ast.arg)}
    names = (one.id for one in ast.walk(node) if isinstance(one, ast.Name))
    return tuple(name for name in dict.fromkeys(names) if name not in own)
