"""A lazy module loader: each top-level name is defined when it is first needed.

A statement runs only if it binds a needed name or completes a definition, as `f.defvjp(...)` does.
So a script's loops, calls and `__main__` block never run.
"""

from __future__ import annotations
import __future__

import ast
import contextlib
import dis
import importlib.machinery
import importlib.util
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import CodeType, ModuleType
from typing import Any

from .protocol import is_main_block

# Calls and assignments that set up the interpreter or JAX, and so come before all else.
_SETTINGS = re.compile(r"(\w+\.)?config\.update|sys\.path\b|os\.environ\b")
# Methods that add to the rules of a function or to a table, and functions that register a class.
_COMPLETING = re.compile(r"def(_\w+|jvps?|vjp)|register\w*|append|extend|update|add|setdefault")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_STATEMENTS = "_jaxlint_statements"


@dataclass(eq=False)
class _Statement:
    rows: range
    code: CodeType
    # The names that it binds or completes, and those that it uses, when it runs or later.
    gives: frozenset[str]
    needs: frozenset[str]


class Loader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        tree = ast.parse(self.get_data(self.path), self.path)
        futures = [node for node in tree.body if getattr(node, "module", "") == "__future__"]
        flags = _future_flags(alias.name for node in futures for alias in vars(node)["names"])
        nodes = [node for node in _declarations(tree.body) if node not in futures]
        pending = [_statement(node, self.path, flags) for node in nodes]
        module.__class__ = _LazyModule
        vars(module)[_STATEMENTS] = pending
        _run(module, [s for node, s in zip(nodes, pending, strict=True) if _is_setting(node)])


class _LazyModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        _run(self, _giving(self, [name]))
        if name not in vars(self):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return vars(self)[name]


def _future_flags(features: Iterable[str]) -> int:
    """The `compile` flags for these `__future__` imports."""
    return sum({getattr(__future__, feature).compiler_flag for feature in features})


def load_rows(module: ModuleType, rows: Iterable[int]) -> None:
    """Run the definitions at these rows, unless the module was run whole."""
    if isinstance(module, _LazyModule):
        _run(module, [s for row in rows for s in vars(module)[_STATEMENTS] if row in s.rows])


def _giving(module: ModuleType, names: Iterable[str]) -> list[_Statement]:
    wanted = set(names)
    return [statement for statement in vars(module)[_STATEMENTS] if statement.gives & wanted]


def _run(module: ModuleType, wanted: list[_Statement]) -> None:
    """Run some statements and all that they need, in the order of the source."""
    namespace = vars(module)
    pending: list[_Statement] = namespace[_STATEMENTS]
    names: set[str] = set()
    for statement in wanted:
        fresh = (statement.gives | statement.needs) - names
        names |= fresh
        wanted += _giving(module, fresh)
    chosen = set(wanted)
    with _outside_any_trace():
        for statement in [s for s in pending if "*" in s.gives]:
            _import_star(statement, namespace, names)
        for statement in [s for s in pending if s in chosen and "*" not in s.gives]:
            # An import may have led back here.
            if statement in pending:
                pending.remove(statement)
                try:
                    exec(statement.code, namespace)
                except BaseException:
                    # Requeue it, so that the next function that needs it gets the same error.
                    pending.append(statement)
                    pending.sort(key=lambda other: other.rows.start)
                    raise


def _import_star(statement: _Statement, namespace: dict[str, Any], names: set[str]) -> None:
    """Take only the wanted names, which a lazy module does not list."""
    (origin,) = statement.gives - {"*"}
    name = importlib.util.resolve_name(origin.removeprefix("* "), namespace["__package__"])
    for wanted in names - namespace.keys():
        if not wanted.startswith("_") and hasattr(importlib.import_module(name), wanted):
            namespace[wanted] = getattr(sys.modules[name], wanted)


def _outside_any_trace() -> contextlib.AbstractContextManager[Any]:
    """`other.TABLE` may first be wanted while a function is traced, and must not be a tracer."""
    calls = sys.modules.get(f"{__package__}.watch.calls")
    if calls and hasattr(calls, "is_nested") and calls.is_nested():
        context: contextlib.AbstractContextManager[Any] = calls.jax.ensure_compile_time_eval()
        return context
    return contextlib.nullcontext()


def _declarations(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that may define something, with the actions in their blocks left out."""
    for node in body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                fields = {**dict(ast.iter_fields(node)), "names": [alias]}
                future = getattr(node, "module", "") == "__future__"
                yield node if future else ast.copy_location(type(node)(**fields), node)
        elif isinstance(node, (*_DEFINITIONS, ast.Assign, ast.AnnAssign, ast.AugAssign)):
            yield node
        elif isinstance(node, ast.Expr):
            if _is_setting(node) or _completed(node):
                yield node
        elif isinstance(node, (ast.If, ast.Try)) and not is_main_block(node):
            for holder in [node, *getattr(node, "handlers", ())]:
                for field in ("body", "orelse", "finalbody"):
                    if getattr(holder, field, None):
                        kept = list(_declarations(getattr(holder, field)))
                        setattr(holder, field, kept or [ast.copy_location(ast.Pass(), node)])
            yield node
        elif type(node).__name__ == "TypeAlias":
            yield node


def _is_setting(node: ast.stmt) -> bool:
    return isinstance(node, (ast.Expr, ast.Assign)) and bool(_SETTINGS.match(ast.unparse(node)))


def _completed(node: ast.stmt) -> set[str]:
    """The names whose values a statement adds to, without binding them."""
    parts: list[ast.expr] = []
    if isinstance(node, ast.Assign):
        parts = [t for t in node.targets if isinstance(t, (ast.Attribute, ast.Subscript))]
    calls = [node.value] if isinstance(node, ast.Expr) else getattr(node, "decorator_list", [])
    for call in calls:
        callee = call.func if isinstance(call, ast.Call) else call
        word = getattr(callee, "attr", getattr(callee, "id", ""))
        if _COMPLETING.fullmatch(word):
            registers = isinstance(node, ast.Expr) and word.startswith("register")
            parts += getattr(call, "args", [])[:1] if registers else [callee]
    return {re.split(r"\W", ast.unparse(part))[0] for part in parts}


def _statement(node: ast.stmt, path: str, flags: int) -> _Statement:
    flags = flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code = compile(ast.Module([node], []), path, "exec", flags=flags, dont_inherit=True)
    gives = {i.argval for i in dis.get_instructions(code) if i.opname == "STORE_NAME"}
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        gives = {"*", f"* {'.' * node.level}{node.module or ''}"}
    needs = set(_globals(code))
    # Arguments are made from annotations, even from those that are only text.
    for part in ast.walk(node):
        if getattr(part, "annotation", None):
            needs.update(re.findall(r"[^\W\d]\w*", ast.unparse(vars(part)["annotation"])))
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
    rows = range(first, (node.end_lineno or first) + 1)
    return _Statement(rows, code, frozenset(gives | _completed(node)), frozenset(needs))


def _globals(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals(constant)
