"""What one file defines, imports and refers to. It depends on that file alone, so it is cached."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from jaxlint.project.index.layout import Layout
from jaxlint.project.nodes import (
    Def,
    assigned_names,
    first_row,
    imported_names,
    is_main_guard,
    nested_statements,
)

# In a store, stands for a name that is computed.
ANY_NAME = "*"
# Among a definition's references: it assigns to an item of a variable.
ITEM_ASSIGNMENT = "[]="
_MUTATORS = frozenset({"append", "add", "extend", "insert", "update", "setdefault", "register"})
_CONFIGURES = r"var_defaults|hijax|jax_disable_jit"
_LEAVES = frozenset({ast.Constant, ast.Pass, ast.Break, ast.Continue, type(None), str, int})
_UNVISITED = ("ctx", "op", "ops", "type_comment", "kind", "conversion", "simple", "arg", "name")
_FIELDS: dict[type, tuple[str, ...]] = {}


class Definition(NamedTuple):
    """A top-level function, class or variable, or a member of such a class."""

    row: int
    last_row: int
    # "function", "class" or "variable".
    kind: str
    # The dotted names that it mentions. `.name` is an attribute of something that has no name.
    references: list[str]
    # The dotted names of the containers that it adds to.
    mutates: list[str]
    is_property: bool


class Summary(NamedTuple):
    # Each import, anywhere in the file: a module, its leading dots, and the names taken from it.
    imports: list[tuple[str, int, list[str]]]
    # What each imported name stands for, with its leading dots, and the modules of `import *`.
    aliases: dict[str, str]
    stars: list[str]
    # By `name` or `Class.member`. "" has the statements that define nothing.
    definitions: dict[str, Definition]
    bases: dict[str, list[str]]
    # Top-level statements by row, with what they call, decorate with or store into.
    actions: list[tuple[int, list[str]]]
    # The names and keys that lead to what is assigned within something imported.
    stores: list[list[str]]
    # Each function with a `global` statement, and a name that it declares.
    rebinders: list[tuple[str, str]]
    # The rows of the top-level calls that change a library's settings.
    settings: list[int]
    layout: Layout = ()


def empty() -> Summary:
    return Summary([], {}, [], {}, {}, [], [], [], [])


def from_json(row: list[Any]) -> Summary:
    stored = Summary(*row)
    return stored._replace(
        imports=list(map(tuple, row[0])),
        definitions={name: Definition(*fields) for name, fields in row[3].items()},
        rebinders=list(map(tuple, row[7])),
    )


def summarise(tree: ast.Module) -> Summary:
    reader = _Reader()
    for statement in tree.body:
        pending = [statement]
        while pending:
            pending += reversed(reader.top_level(pending.pop(), statement))
    summary = reader.summary
    summary.stores[:] = [steps for steps in summary.stores if steps[0] in summary.aliases]
    return summary


def binds_names_by_code(summary: Summary) -> bool:
    """Whether a module has a `__getattr__`, or writes to its own namespace."""
    names = {name for one in summary.definitions.values() for name in one.references}
    return "__getattr__" in summary.definitions or not names.isdisjoint(("globals", "sys.modules"))


def packages_in(summary: Summary) -> set[str]:
    """Those that a file imports by their full names."""
    return {module.partition(".")[0] for module, level, _ in summary.imports if not level}


def words_in(summary: Summary) -> set[str]:
    """The last part of each name that a file refers to."""
    definitions = summary.definitions.values()
    return {name.rpartition(".")[2] for one in definitions for name in one.references}


def imported_in(summary: Summary, name: str) -> set[str]:
    """The names that a definition uses and that may come from an import."""
    firsts = {one.partition(".")[0] for one in summary.definitions[name].references}
    return firsts if summary.stars else firsts & summary.aliases.keys()


def parts_in(summary: Summary) -> set[str]:
    """Every part of every dotted name that a file uses or imports."""
    names = {name for one in summary.definitions.values() for name in one.references}
    return set(".".join([*names, *summary.aliases.values()]).split("."))


def dotted(node: ast.AST) -> str:
    """The `a.b` of `a.b`, `a.b(...)` or `a.b[...]`; "" if the expression starts with no name."""
    while isinstance(node, (ast.Call, ast.Subscript)):
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


class _Reader:
    def __init__(self) -> None:
        self.summary = empty()

    def top_level(self, node: ast.stmt, top: ast.stmt) -> list[ast.stmt]:
        """Read one statement, and return those in it that are at the top level too."""
        acts: list[str] = []
        if isinstance(node, ast.ClassDef):
            self.summary.bases[node.name] = [dotted(base) for base in node.bases]
            self.define(
                node.name, node, "class", [*node.bases, *node.keywords, *node.decorator_list]
            )
            for member in node.body:
                self.member(node.name, member)
        elif isinstance(node, Def):
            self.define(node.name, node, "function", [node])
        elif isinstance(node, (ast.If, ast.Try, ast.With)) and not is_main_guard(node):
            heads = [getattr(node, "test", None), *getattr(node, "items", ())]
            self.define("", node, "variable", heads)
            return list(nested_statements(node))
        else:
            for name in assigned_names(node) or [""]:
                self.define(name, node, "variable", [node])
            acts = [] if is_main_guard(node) else list(_actions(node))
            may_configure = any(name.endswith(("update", "var_defaults", "hijax")) for name in acts)
            if (
                may_configure
                and node is top
                and isinstance(node, ast.Expr)
                and re.search(_CONFIGURES, ast.unparse(node))
            ):
                self.summary.settings.append(node.lineno)
        acts += map(dotted, getattr(node, "decorator_list", ()))
        if any(acts):
            self.summary.actions.append((top.lineno, sorted(filter(None, set(acts)))))
        return []

    def member(self, owner: str, node: ast.stmt) -> None:
        if not isinstance(node, Def):
            for name in assigned_names(node) or [""]:
                self.define(f"{owner}.{name}".rstrip("."), node, "variable", [node])
            return
        self.define(f"{owner}.{node.name}", node, "function", [node])
        # `self.step = jax.jit(...)` defines a member as well.
        for statement in node.body:
            for target in getattr(statement, "targets", ()):
                if isinstance(target, ast.Attribute) and isinstance(statement, ast.Assign):
                    self.define(f"{owner}.{target.attr}", statement, "variable", [statement.value])

    def define(self, name: str, node: ast.stmt, kind: str, parts: Iterable[ast.AST | None]) -> None:
        known = self.summary.definitions.get(name)
        if known is None or (kind == "function" and _is_stub(known)):
            decorators = map(dotted, getattr(node, "decorator_list", ()))
            is_property = any(name.endswith("property") for name in decorators)
            known = Definition(first_row(node), node.end_lineno or 0, kind, [], [], is_property)
        references, mutates = set(known.references), set(known.mutates)
        self.scan(name, list(parts), references, mutates)
        self.summary.definitions[name] = known._replace(
            references=sorted(references), mutates=sorted(mutates)
        )

    def scan(self, name: str, pending: list[Any], references: set[str], mutates: set[str]) -> None:
        """Every node of a project passes through here, so it is one flat loop."""
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name:
                references.add(node.id)
            elif kind is ast.Attribute:
                if type(node.ctx) is ast.Store:
                    self.store(_steps(node))
                last = path = node.attr
                node = node.value
                while type(node) is ast.Attribute:
                    path, node = f"{node.attr}.{path}", node.value
                if type(node) is ast.Name:
                    references.add(f"{node.id}.{path}")
                    if last in _MUTATORS:
                        mutates.add(f"{node.id}.{path}".rpartition(".")[0])
                else:
                    references.add(f".{last}")
                    pending.append(node)
            elif kind not in _LEAVES:
                if kind is ast.Subscript and type(node.ctx) is ast.Store:
                    references.add(ITEM_ASSIGNMENT)
                    mutates.add(dotted(node))
                    self.store(_steps(node))
                elif kind is ast.Call and getattr(node.func, "id", "") == "setattr":
                    self.store(_set_by_name(node))
                elif kind is ast.Import or kind is ast.ImportFrom:
                    self.imports(node)
                    continue
                elif kind is ast.Global:
                    self.summary.rebinders.extend((name, one) for one in node.names)
                if kind not in _FIELDS:
                    _FIELDS[kind] = tuple(
                        f for f in getattr(kind, "_fields", ()) if f not in _UNVISITED
                    )
                for field in _FIELDS[kind]:
                    child = getattr(node, field, None)
                    if type(child) is list:
                        pending += child
                    elif child is not None:
                        pending.append(child)

    def store(self, steps: list[str]) -> None:
        if steps[1:] and steps not in self.summary.stores[-8:] and steps[0] != "self":
            self.summary.stores.append(steps)

    def imports(self, node: ast.Import | ast.ImportFrom) -> None:
        names = [alias.name for alias in node.names]
        if isinstance(node, ast.Import):
            self.summary.imports.extend((name, 0, []) for name in names)
        else:
            self.summary.imports.append((node.module or "", node.level, names))
        for _, name, meaning in imported_names(node):
            if name == "*":
                self.summary.stars.append(meaning.removesuffix("*"))
            else:
                self.summary.aliases.setdefault(name, meaning)


def _is_stub(definition: Definition) -> bool:
    return any(name.rpartition(".")[2] == "overload" for name in definition.references)


def _actions(node: ast.stmt) -> Iterable[str]:
    if isinstance(node, ast.For):
        return [name for inner in node.body for name in _actions(inner)]
    stored = [t for t in getattr(node, "targets", ()) if isinstance(t, ast.Subscript)]
    value = getattr(node, "value", None)
    called = [dotted(value)] if isinstance(value, ast.Call) else []
    return [*called, *(f"{dotted(target)}.__setitem__" for target in stored if dotted(target))]


def _set_by_name(call: ast.Call) -> list[str]:
    if len(call.args) < 2:
        return []
    owner, name = _steps(call.args[0]), getattr(call.args[1], "value", None)
    return owner and [*owner, name if isinstance(name, str) else ANY_NAME]


def _steps(node: ast.AST) -> list[str]:
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        step = node.attr if isinstance(node, ast.Attribute) else getattr(node.slice, "value", None)
        owner = _steps(node.value)
        return [*owner, step] if owner and isinstance(step, str) else []
    return [node.id] if isinstance(node, ast.Name) else []
