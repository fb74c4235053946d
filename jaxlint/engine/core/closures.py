"""The variables that a function takes from the functions around it."""

from __future__ import annotations

import ast

from jaxlint.project.nodes import names_in, per_node
from jaxlint.values import Function, Value


def captured(function: Function) -> dict[str, Value]:
    found: dict[str, Value] = {}
    scope, names = function.scope, _free_names(function.code)
    while scope.parent is not None:
        variables = scope.vars
        for name in names:
            if name in variables and name not in found:
                found[name] = variables[name]
        scope = scope.parent
    return found


@per_node
def _free_names(node: ast.AST) -> tuple[str, ...]:
    own = {one.arg for one in ast.walk(getattr(node, "args", node)) if isinstance(one, ast.arg)}
    return tuple(name for name in names_in(node) if name not in own)
