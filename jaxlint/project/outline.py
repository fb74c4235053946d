"""Which top-level statements of a module give each name its value."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.project.nodes import Definition, assigned_names, is_main_guard, nested_statements


class Outline:
    """Lets an imported module be evaluated one name at a time."""

    def __init__(self, tree: ast.Module) -> None:
        # The statements that bind a name or assign into its object, in order.
        self.statements: dict[str, list[ast.stmt]] = {}
        # The calls and decorators that may change its object: `f.defvjp(...)`, `register(Cls)`.
        self.mutators: dict[str, list[ast.stmt]] = {}
        self.stars: list[ast.ImportFrom] = []
        self.definitions: list[Definition] = []
        for statement in tree.body:
            if not is_main_guard(statement):
                self._note(statement, statement)
        # The names that some statement gives another value.
        self.rebound = {
            name
            for name, binders in self.statements.items()
            if any(name in assigned_names(statement) for statement in binders[1:])
        }

    def _note(self, node: ast.stmt, top: ast.stmt) -> None:
        bound: list[str] = []
        changed: list[str] = []
        if isinstance(node, ast.Assign):
            for target in node.targets:
                bound += _targets(target)
                # A table of rules, as in `primitive_jvps[p] = rule`.
                key = getattr(target, "slice", None)
                changed += [key.id] if isinstance(key, ast.Name) else []
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            self.definitions.append(node)
            bound.append(node.name)
            for decorator in node.decorator_list:
                changed += _receiver(decorator)
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            self.stars.append(node)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            bound += (alias.asname or alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, (ast.AugAssign, ast.AnnAssign)):
            bound += _targets(node.target)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            changed += _receiver(node.value)
            changed += (first.id for first in node.value.args[:1] if isinstance(first, ast.Name))
        else:
            for inner in nested_statements(node):
                self._note(inner, top)
        for name in bound:
            self.statements.setdefault(name, []).append(top)
        for name in changed:
            self.mutators.setdefault(name, []).append(top)


def _targets(node: ast.expr) -> Iterator[str]:
    while isinstance(node, (ast.Subscript, ast.Attribute, ast.Starred)):
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id
    elif isinstance(node, (ast.Tuple, ast.List)):
        for element in node.elts:
            yield from _targets(element)


def _receiver(node: ast.expr) -> Iterator[str]:
    method = node.func if isinstance(node, ast.Call) else node
    if isinstance(method, ast.Attribute) and isinstance(method.value, ast.Name):
        yield method.value.id
