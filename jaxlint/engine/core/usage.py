"""What the way in which a function uses a variable tells about a value of unknown type."""

from __future__ import annotations

import ast
from weakref import WeakKeyDictionary

from jaxlint.project.nodes import last_name
from jaxlint.values import Function

_CONTAINER_METHODS = frozenset({"items", "keys", "values", "get", "pop", "append", "update"})
_TAKE_SEQUENCES = frozenset(
    {"sum", "len", "zip", "enumerate", "list", "tuple", "dict", "reversed", "sorted", "reduce"}
    | {"stack", "concatenate", "hstack", "vstack", "leaves", "tree_leaves", "map", "tree_map"}
)
_ATTRIBUTES = WeakKeyDictionary[ast.AST, dict[str, set[str]]]()


def unpacks(function: Function, name: str) -> bool:
    """Whether a function treats a parameter as a container."""
    for node in ast.walk(function.node):
        if isinstance(node, ast.Subscript) and getattr(node.value, "id", "") == name:
            if isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str):
                return True
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == name:
            if node.attr in _CONTAINER_METHODS:
                return True
        elif (
            isinstance(node, (ast.For, ast.comprehension)) and getattr(node.iter, "id", "") == name
        ):
            return True
        elif isinstance(node, ast.Starred):
            if getattr(node.value, "id", "") == name:
                return True
        elif isinstance(node, ast.Call) and last_name(node.func) in _TAKE_SEQUENCES:
            is_builtin = isinstance(node.func, ast.Name) or last_name(node.func) != "sum"
            if is_builtin and any(getattr(argument, "id", "") == name for argument in node.args):
                return True
    return False


def attributes(function: Function, name: str) -> set[str]:
    """The attributes of a variable that a function mentions."""
    if function.node not in _ATTRIBUTES:
        found = _ATTRIBUTES[function.node] = {}
        for node in ast.walk(function.node):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                found.setdefault(node.value.id, set()).add(node.attr)
    return _ATTRIBUTES[function.node].get(name, set())


def is_operand(function: Function, name: str) -> bool:
    """Whether a function computes with a variable."""
    for node in ast.walk(function.node):
        if isinstance(node, (ast.BinOp, ast.Compare)) and any(
            getattr(part, "id", "") == name for part in ast.iter_child_nodes(node)
        ):
            return isinstance(node, ast.BinOp) or not isinstance(node.ops[0], (ast.Is, ast.IsNot))
    return False


def dereferences(function: Function, name: str) -> bool:
    """Whether a function reads or writes `name[...]`, which only a reference has a use for."""
    return any(
        isinstance(node, ast.Subscript)
        and getattr(node.value, "id", "") == name
        and getattr(node.slice, "value", None) is Ellipsis
        for node in ast.walk(function.node)
    )
