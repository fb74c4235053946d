"""Tells whether code is kept from running under a release of JAX.

Code that supports several releases names the old spelling on purpose. A guard is evaluated where
that is possible, so the arm that does run is still checked; any other guard excuses both arms.
"""

from __future__ import annotations

import ast
import operator
import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import Any

from jaxlint.config import Version
from jaxlint.engine.core.exceptions import ancestors
from jaxlint.models import tables
from jaxlint.project.consulted import all_of
from jaxlint.project.files.source import Source
from jaxlint.project.nodes import Def, Definition, imported_names, last_name, may_leave
from jaxlint.project.project import Project

_NAMES_A_RELEASE = re.compile(r"(?i)version|jax_[a-z_]*\d")
# Functions that ask what a module or a function offers.
_PROBES = frozenset(
    {"hasattr", "getattr", "dir", "vars", "signature", "getfullargspec", "find_spec"}
    | {"import_module", "get_distribution"}
)
# The attributes of an array that took the place of removed ones.
_NEW_MEMBERS = ("addressable_data", "addressable_shards", "devices", "sharding")
_FALLBACK_ERRORS = ancestors("ModuleNotFoundError") | {"AttributeError", "TypeError"}
_ORDERS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip
_MAX_DEPTH = 8


class Guards:
    """The guards of one file, under one release."""

    def __init__(self, project: Project, source: Source, release: Version) -> None:
        self._project = project
        self._source = source
        self._release = release
        self._others: dict[str, Guards] = {source.path: self}
        self._asked: set[ast.AST] = set()
        self._exits: dict[ast.AST, bool] = {}

    def of(self, path: str) -> Guards | None:
        """Those of another file."""
        self._project.consult_in(path, all_of(path))
        if path not in self._others and (source := self._project.try_source(path)) is not None:
            self._others[path] = Guards(self._project, source, self._release)
            self._others[path]._others = self._others
        return self._others.get(path)

    def excuse(self, node: ast.AST, raises: str) -> bool:
        """Whether a node may not run, or runs where its exception is expected."""
        child = node
        while (parent := self._parents.get(child)) is not None:
            if self._shields(parent, child, raises) or self._follows_an_exit(parent, child):
                return True
            child = parent
        return False

    def excuse_import(self, row: int) -> bool:
        imports = (n for n in self._parents if isinstance(n, (ast.Import, ast.ImportFrom)))
        return all(self.excuse(node, "ImportError") for node in imports if node.lineno == row)

    def is_rebound(self, use: ast.Name, alias: ast.alias) -> bool:
        """Whether a later statement may give an imported name another meaning."""
        scopes = (None, self._function_of(use), self._function_of(alias))
        return any(
            getattr(binding, "lineno", 0) > alias.lineno
            and not isinstance(binding, ast.Attribute)
            and self._function_of(binding) in scopes
            and self._meanings.get(binding) != self._meanings[alias]
            for binding in self._bindings.get(use.id, ())
        )

    def _shields(self, parent: ast.AST, child: ast.AST, raises: str) -> bool:
        if isinstance(parent, (ast.If, ast.While, ast.IfExp)):
            in_body = child is parent.body or (
                isinstance(parent.body, list) and child in parent.body
            )
            return child is not parent.test and self._may_differ(parent.test, in_body)
        if isinstance(parent, ast.BoolOp):
            earlier = takewhile(lambda value: value is not child, parent.values)
            return any(self._may_differ(test, isinstance(parent.op, ast.And)) for test in earlier)
        if isinstance(parent, ast.Subscript):
            return child is parent.value and self._depends(parent.slice)
        if isinstance(parent, ast.Assign) and any(
            isinstance(n, ast.Lambda) for n in ast.walk(child)
        ):
            return self._is_only_used_if_guarded(parent, last_name(parent.targets[0]), raises)
        if isinstance(parent, ast.Match):
            return child is not parent.subject and self._depends(parent.subject)
        if isinstance(parent, ast.match_case) and parent.guard is not None:
            return child in parent.body and self._may_differ(parent.guard, True)
        if isinstance(parent, (ast.Try, ast.TryStar)):
            caught = _swallowed(parent)
            if child is parent.body[0] and not isinstance(child, Definition):
                return not caught.isdisjoint(ancestors(raises))
            # What comes later runs only if an attempt has succeeded, or only if it has failed.
            return child not in parent.finalbody and not caught.isdisjoint(_FALLBACK_ERRORS)
        if isinstance(parent, ast.With):
            return child in parent.body and any(_expects(i.context_expr) for i in parent.items)
        if isinstance(parent, Definition):
            skipped = any(map(self._depends, parent.decorator_list))
            # A class's body runs when it is defined, and its methods only if it is used.
            owners = (parent, self._parents[parent]) if isinstance(parent, Def) else ()
            named = (one for one in owners if one is parent or isinstance(one, ast.ClassDef))
            return child in parent.body and (
                skipped or any(self._is_only_used_if_guarded(n, n.name, raises) for n in named)
            )
        tests = (test for clause in getattr(parent, "generators", ()) for test in clause.ifs)
        return not isinstance(child, ast.comprehension) and any(map(self._depends, tests))

    def _is_only_used_if_guarded(self, definition: ast.stmt, name: str, raises: str) -> bool:
        if definition in self._asked:
            return False
        uses = self._uses.get(name, [])
        self._asked.add(definition)
        guarded = bool(uses) and all(self.excuse(use, raises) for use in uses)
        self._asked.remove(definition)
        return guarded

    def _follows_an_exit(self, parent: ast.AST, child: ast.AST) -> bool:
        for field in ("body", "orelse") if isinstance(child, ast.stmt) else ():
            block = getattr(parent, field, [])
            if child in block:
                return any(map(self._may_exit, block[: block.index(child)]))
        return False

    def _may_exit(self, node: ast.stmt) -> bool:
        """Whether a statement leaves its block under some releases, perhaps this one."""
        if node not in self._exits:
            self._exits[node] = self._judge_exit(node)
        return self._exits[node]

    def _judge_exit(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Try):
            succeeds = [*node.body, *node.orelse]
            leaves = any(may_leave(s) for s in (*succeeds, *node.handlers))
            about_jax = any(self._is_jax(n) for s in node.body for n in ast.walk(s))
            return leaves and about_jax and not _swallowed(node).isdisjoint(_FALLBACK_ERRORS)
        if isinstance(node, ast.Assert):
            return self._decide(node.test) is False and self._depends(node.test)
        if not isinstance(node, ast.If):
            return False
        outcome = self._decide(node.test)
        arms = node.body + node.orelse if outcome is None else node.body if outcome else node.orelse
        if any(map(self._may_exit, arms)):
            return True
        # A module that refuses some releases is not known to refuse this one.
        refusal_counts = outcome is not None or self._function_of(node) is not None
        leaves = any(may_leave(s) or (refusal_counts and _aborts(s)) for s in arms)
        return leaves and self._depends(node.test)

    def _may_differ(self, test: ast.expr, wanted: bool) -> bool:
        outcome = self._decide(test)
        return self._depends(test) if outcome is None else outcome is not wanted

    def _decide(self, node: ast.AST, depth: int = 0) -> bool | None:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            outcome = self._decide(node.operand, depth)
            return None if outcome is None else not outcome
        if isinstance(node, ast.BoolOp):
            decisive = isinstance(node.op, ast.Or)
            outcomes = {self._decide(value, depth) for value in node.values}
            return decisive if decisive in outcomes else None if None in outcomes else not decisive
        if last_name(node) == "TYPE_CHECKING":
            return False
        if isinstance(node, ast.Constant):
            return bool(node.value)
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _ORDERS:
            sides = self._numbers(node.left), self._numbers(node.comparators[0])
            return None if None in sides else _ORDERS[type(node.ops[0])](*sides)
        if isinstance(node, ast.Call) and last_name(node.func) == "hasattr" and node.args[1:]:
            name = f"{self._dotted(node.args[0])}.{getattr(node.args[1], 'value', '')}"
            return tables.has_name(name, self._release)
        value = self._sole_value(node) if depth < _MAX_DEPTH else None
        return None if value is None else self._decide(value, depth + 1)

    def _numbers(self, node: ast.AST, depth: int = 0) -> Version | None:
        """The tuple of integers, or the parsed version, that an expression stands for."""
        if isinstance(node, ast.Tuple):
            parts = [getattr(part, "value", None) for part in node.elts]
            numbers = tuple(part for part in parts if isinstance(part, int))
            return numbers if len(numbers) == len(parts) else None
        if self._dotted(node) in ("jax.__version_info__", "jax.version.__version_info__"):
            return self._release
        if isinstance(node, ast.Call) and last_name(node.func) in ("Version", "parse"):
            text = node.args[0] if node.args else node
            if self._dotted(text) == "jax.__version__":
                return self._release
            if re.fullmatch(r"\d+(\.\d+){0,2}", written := str(getattr(text, "value", ""))):
                return (*map(int, written.split(".")), 0, 0)[:3]
        value = self._sole_value(node) if depth < _MAX_DEPTH else None
        return None if value is None else self._numbers(value, depth + 1)

    def _sole_value(self, node: ast.AST) -> ast.expr | None:
        """What a name is bound to, if one unconditional assignment does that."""
        bindings = self._bindings.get(node.id, []) if isinstance(node, ast.Name) else []
        statement = self._parents[bindings[0]] if len(bindings) == 1 else None
        if not isinstance(statement, (ast.Assign, ast.AnnAssign)):
            return None
        return statement.value if isinstance(self._parents[statement], ast.Module | Def) else None

    def _depends(self, root: ast.AST, seen: set[tuple[Guards, str]] | None = None) -> bool:
        """Whether a value derives from JAX's version, or from asking what JAX offers."""
        seen = set() if seen is None else seen
        for node in ast.walk(root):
            if isinstance(node, ast.Call) and last_name(node.func) in _PROBES:
                if any(self._is_probed(part) for a in node.args for part in ast.walk(a)):
                    return True
            elif last_name(node) == "__dict__" and self._is_jax(node):
                return True
            elif isinstance(node, ast.Call) and last_name(node.func) == "callable":
                if any(last_name(argument) == "device" for argument in node.args):
                    return True
            elif isinstance(node, (ast.Name, ast.Attribute)):
                name = last_name(node)
                if _NAMES_A_RELEASE.search(name) or self._name_depends(name, seen):
                    return True
                module = self._dotted(node.value) if isinstance(node, ast.Attribute) else ""
                if (other := self._module(module)) is not None and other._name_depends(name, seen):
                    return True
        return False

    def _name_depends(self, name: str, seen: set[tuple[Guards, str]]) -> bool:
        if (self, name) in seen or len(seen) > 50:
            return False
        seen.add((self, name))
        for binding in self._bindings.get(name, ()):
            statement, *around = (n for n in self._upward(binding) if isinstance(n, ast.stmt))
            if isinstance(binding, ast.alias):
                module, _, word = self._meanings[binding].rpartition(".")
                other = self._module(module + "." * (not module.strip(".")))
                if other is not None and other._name_depends(word, seen):
                    return True
            elif isinstance(binding, ast.arg | ast.ClassDef):
                continue
            elif isinstance(statement, Def | ast.Assign | ast.AnnAssign):
                parts = statement.body if isinstance(statement, Def) else [statement]
                if any(self._depends(part, seen) or self._is_attempt(part) for part in parts):
                    return True
            for outer in around:
                if isinstance(outer, ast.If) and self._depends(outer.test, seen):
                    return True
                if self._is_attempt(outer) and not self._is_optional_jax(outer):
                    return True
        return False

    def _is_attempt(self, node: ast.stmt) -> bool:
        """Whether it is a `try` that uses JAX, and has a fallback."""
        return (
            isinstance(node, ast.Try)
            and not _swallowed(node).isdisjoint(_FALLBACK_ERRORS)
            and any(self._is_jax(inner) for part in node.body for inner in ast.walk(part))
        )

    def _is_optional_jax(self, node: ast.stmt) -> bool:
        """Whether a `try` asks only if JAX is installed at all."""
        used = (self._meanings.get(n) or self._dotted(n) for n in ast.walk(node) if self._is_jax(n))
        return set(used) <= {"jax", "jax.numpy"}

    def _is_probed(self, node: ast.AST) -> bool:
        text = node.value if isinstance(node, ast.Constant) else None
        if isinstance(text, str):
            return text.startswith("jax") or text in _NEW_MEMBERS or text in tables.removed_words()
        return self._is_jax(node)

    def _is_jax(self, node: ast.AST) -> bool:
        return (self._meanings.get(node) or self._dotted(node)).partition(".")[0] in (
            "jax",
            "jaxlib",
        )

    def _dotted(self, node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            base = self._dotted(node.value)
            return base and f"{base}.{node.attr}"
        bindings = self._bindings.get(node.id, ()) if isinstance(node, ast.Name) else ()
        return next((self._meanings[b] for b in bindings if b in self._meanings), "")

    def _module(self, dotted: str) -> Guards | None:
        name = dotted.lstrip(".")
        if not dotted or dotted.partition(".")[0] in ("jax", "jaxlib"):
            return None
        folder = os.path.dirname(self._source.path)
        path = self._project.find(folder, name, len(dotted) - len(name))
        return self.of(path) if path and path.endswith(".py") else None

    def _upward(self, node: ast.AST | None) -> Iterator[ast.AST]:
        while node is not None:
            yield node
            node = self._parents.get(node)

    def _function_of(self, node: ast.AST) -> ast.AST | None:
        around = self._upward(self._parents.get(node))
        return next((n for n in around if isinstance(n, Definition | ast.Lambda)), None)

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        nodes = ast.walk(self._source.tree)
        return {child: node for node in nodes for child in ast.iter_child_nodes(node)}

    @cached_property
    def _meanings(self) -> dict[ast.AST, str]:
        imports = (n for n in self._parents if isinstance(n, (ast.Import, ast.ImportFrom)))
        return {alias: full for node in imports for alias, _, full in imported_names(node)}

    @cached_property
    def _bindings(self) -> dict[str, list[ast.AST]]:
        """What binds each variable or attribute, in any scope."""
        found: dict[str, list[ast.AST]] = {}
        for node in self._parents:
            if isinstance(node, ast.alias):
                found.setdefault(node.asname or node.name.partition(".")[0], []).append(node)
            elif isinstance(node, Definition | ast.arg):
                found.setdefault(node.arg if isinstance(node, ast.arg) else node.name, []).append(
                    node
                )
            elif isinstance(getattr(node, "ctx", None), ast.Store):
                found.setdefault(last_name(node), []).append(node)
        return found

    @cached_property
    def _uses(self) -> dict[str, list[ast.AST]]:
        found: dict[str, list[ast.AST]] = {}
        for node in self._parents:
            if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
                found.setdefault(last_name(node), []).append(node)
        return found


def _swallowed(node: ast.Try | ast.TryStar) -> set[str]:
    names: set[str] = set()
    for handler in node.handlers:
        if not isinstance(handler.body[-1], ast.Raise) or may_leave(handler):
            names.update(map(last_name, ast.walk(handler.type)) if handler.type else ["Exception"])
    return names


def _expects(manager: ast.expr) -> bool:
    name = last_name(getattr(manager, "func", None))
    return name in ("suppress", "raises") or name.startswith("assertRaises")


def _aborts(node: ast.stmt) -> bool:
    called = last_name(getattr(getattr(node, "value", None), "func", None))
    return isinstance(node, ast.Raise) or called in ("exit", "skip", "skipTest", "xfail")
