"""Slices a call out of its function, with the assignments that its arguments depend on."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.project.nodes import last_name
from jaxlint.verify.places import Places
from jaxlint.verify.worker.protocol import Task


def call_sites(binding: str, file: str, places: Places) -> Iterator[tuple[ast.Call, Task]]:
    """Calls of `binding` within functions, with the arguments that depend on no parameter."""
    short = binding.rpartition(".")[2]
    if not short or short not in places.source(file).text:
        return
    for name, function in places.definitions(file):
        if "<locals>" in name or isinstance(function, ast.Lambda):
            continue
        for statement, call in _calls(function):
            if last_name(call.func) != short:
                continue
            task = _call_task(call, statement, function)
            if task and any([*task["arguments"], *task["keywords"].values()]):
                yield call, task


def _calls(function: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[tuple[ast.stmt, ast.Call]]:
    """Each call outside any `try` or `with`, with the top-level statement that holds it."""
    for statement in function.body:
        queue: list[ast.AST] = [statement]
        for node in queue:
            if isinstance(node, ast.Call):
                yield statement, node
            if not isinstance(node, ast.Try | ast.With):
                queue += ast.iter_child_nodes(node)


def _call_task(
    call: ast.Call, holder: ast.stmt, function: ast.FunctionDef | ast.AsyncFunctionDef
) -> Task | None:
    if any(isinstance(a, ast.Starred) for a in call.args) or any(not k.arg for k in call.keywords):
        return None
    bound = [n.arg for n in ast.walk(function) if isinstance(n, ast.arg)]
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            bound.append(node.id)
        elif isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
            bound += _names(node.value)
    # Locals that one earlier assignment defines, each with the statements that compute it.
    closed: dict[str, list[ast.stmt]] = {}

    def needs(node: ast.AST) -> list[ast.stmt] | None:
        names = [name for name in _names(node) if name in bound]
        if not all(name in closed for name in names):
            return None
        return [statement for name in names for statement in closed[name]]

    for statement in function.body[: function.body.index(holder)]:
        if isinstance(statement, ast.Assign) and (before := needs(statement.value)) is not None:
            for name in _names(statement.targets[0]):
                if bound.count(name) == 1:
                    closed[name] = list(dict.fromkeys([*before, statement]))
    setup = needs(call.func)
    if setup is None:
        return None

    def text(argument: ast.expr) -> str | None:
        statements = needs(argument)
        setup.extend(statements or ())
        return None if statements is None else ast.unparse(argument)

    arguments = [text(argument) for argument in call.args]
    keywords = {keyword.arg or "": text(keyword.value) for keyword in call.keywords}
    return {
        "kind": "call",
        "callee": ast.unparse(call.func),
        "setup": [ast.unparse(s) for s in function.body if s in setup],
        "arguments": arguments,
        "keywords": keywords,
    }


def _names(node: ast.AST) -> list[str]:
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
