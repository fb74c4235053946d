"""Small questions about the nodes of a syntax tree."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

Def = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Def | ast.ClassDef
Node = TypeVar("Node", bound=ast.AST)
Answer = TypeVar("Answer")


def per_node(question: Callable[[Node], Answer]) -> Callable[[Node], Answer]:
    """Keep the answer on the node, so that all analyses share it and it goes with the tree."""
    key = f"{question.__module__}.{question.__name__}"

    @wraps(question)
    def ask(node: Node) -> Answer:
        try:
            answer: Answer = node.__dict__[key]
        except KeyError:
            answer = node.__dict__[key] = question(node)
        return answer

    return ask


@per_node
def names_in(node: ast.AST) -> tuple[str, ...]:
    """The variables that a node mentions."""
    return tuple(dict.fromkeys(one.id for one in ast.walk(node) if isinstance(one, ast.Name)))


def nested_statements(node: ast.AST) -> list[ast.stmt]:
    """The statements directly inside a compound statement."""
    nested: list[ast.stmt] = []
    for field in ("body", "orelse", "finalbody"):
        nested += getattr(node, field, ())
    for clause in getattr(node, "handlers", None) or getattr(node, "cases", ()):
        nested += clause.body
    return nested


def enclosing_names(tree: ast.Module, node: ast.stmt | ast.expr) -> list[str]:
    """What stands before a function's own name in its qualified one."""
    names, body = [], tree.body
    while body:
        outer = body[bisect_right(body, node.lineno, key=lambda statement: statement.lineno) - 1]
        if outer is node or not outer.lineno <= node.lineno <= (outer.end_lineno or 0):
            break
        if isinstance(outer, Definition):
            names += [outer.name] if isinstance(outer, ast.ClassDef) else [outer.name, "<locals>"]
        body = sorted(nested_statements(outer), key=lambda statement: statement.lineno)
    return names


def last_name(node: ast.AST | None) -> str:
    """The `b` of `a.b` or of `b`; "" for any other expression."""
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def is_main_guard(node: ast.stmt) -> bool:
    test = node.test if isinstance(node, ast.If) else None
    return isinstance(test, ast.Compare) and getattr(test.left, "id", "") == "__name__"


def opening(node: ast.AST) -> ast.AST:
    """A definition's first decorator, or else the node itself."""
    decorators: list[ast.AST] = getattr(node, "decorator_list", [])
    return decorators[0] if decorators else node


def first_row(node: ast.AST) -> int:
    return int(getattr(opening(node), "lineno", 0))


def required_arguments(node: Def) -> int:
    """How many a call must give, counting `self`; `*args` counts as one."""
    signature = node.args
    given = len(signature.posonlyargs) + len(signature.args) - len(signature.defaults)
    return given + signature.kw_defaults.count(None) + bool(signature.vararg)


def assigned_names(node: ast.AST) -> list[str]:
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    parts = [part for target in targets for part in getattr(target, "elts", [target])]
    return [part.id for part in parts if isinstance(part, ast.Name)]


def imported_names(node: ast.Import | ast.ImportFrom) -> list[tuple[ast.alias, str, str]]:
    """Each alias, with the name that it binds and the dotted name that this stands for."""
    if isinstance(node, ast.Import):
        tops = [(alias, alias.name.partition(".")[0]) for alias in node.names]
        return [(a, a.asname or top, a.name if a.asname else top) for a, top in tops]
    package = "." * node.level + (f"{node.module}." if node.module else "")
    return [(alias, alias.asname or alias.name, package + alias.name) for alias in node.names]


def may_leave(node: ast.AST) -> bool:
    """Whether a statement holds a `return`, or a `break` or `continue` of a loop around it."""
    if isinstance(node, (ast.Return, ast.Break, ast.Continue)):
        return True
    if isinstance(node, (ast.For, ast.AsyncFor, ast.While)):
        return any(isinstance(inner, ast.Return) for inner in ast.walk(node))
    return not isinstance(node, Definition) and any(map(may_leave, nested_statements(node)))
