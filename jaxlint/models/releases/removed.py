"""Finds the names that JAX has dropped. But for the members of arrays, the imports tell them."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterator

from jaxlint.config import Version
from jaxlint.engine.core.frame import Frame
from jaxlint.events import RemovedName
from jaxlint.models.releases.suspects import suspect_rows
from jaxlint.models.releases.version_guards import Guards
from jaxlint.models.tables import newest_release, removals
from jaxlint.project.consulted import all_of
from jaxlint.project.files.source import Source
from jaxlint.project.index.summary import ANY_NAME
from jaxlint.project.nodes import Def, first_row, imported_names
from jaxlint.values import Array, Confidence, Tracer

_PACKAGES = ("jax", "jaxlib")
# Keywords and the members of arrays are probed by running JAX, and no older release runs.
_OLDEST_RUN = (0, 4, 13)

# What a name stands for, and the alias that imported it.
Names = dict[str, tuple[str, ast.alias]]


def find_removed(frame: Frame, source: Source) -> None:
    rows = suspect_rows(source.text)
    if rows:
        _Search(frame, source, rows).block(source.tree.body, {})


def check_member(frame: Frame, node: ast.AST, array: Array | Tracer, name: str) -> None:
    """Report an attribute, a call or a keyword that arrays have lost."""
    if isinstance(array, Tracer) and array.opaque:
        return
    passed = [origin.passed for origin in array.sources] if isinstance(array, Tracer) else []
    guessed = any(isinstance(v, Array) and v.guessed for v in (array, *passed))
    raises = "TypeError" if name.endswith(")") else "AttributeError"
    _report(
        frame,
        node,
        f"jax.Array.{name}",
        raises,
        Confidence.LATENT if guessed else Confidence.OBSERVED,
    )


def _report(
    frame: Frame, node: ast.AST, name: str, raises: str, sure: Confidence = Confidence.OBSERVED
) -> bool:
    """Report a name if it is a removal that nothing excuses, and tell whether it is a removal."""
    removal, run = removals().get(name), frame.run
    if removal is None:
        return False
    if isinstance(node, ast.keyword) and not _is_surely_set(node.value):
        if removal.unset_removed is None:
            return True
        removal = removal._replace(removed=max(removal.removed, removal.unset_removed))
    _rests_on_the_whole_file(frame)
    version = run.jax_version
    undated = "(" in name and not removal.removed and version is not None and version < _OLDEST_RUN
    still_there = version is not None and version < removal.removed
    # A warning is about an upgrade, so its guards are evaluated under the newest release.
    guards = _guards(frame, version if version and not still_there else newest_release())
    if not (
        undated
        or _is_restored(frame, name)
        or guards.excuse(node, raises)
        or _is_spared(frame, guards)
    ):
        event = RemovedName(removal, version, "" if still_there else raises)
        event.confidence = sure
        frame.emit(node, event)
    return True


def _rests_on_the_whole_file(frame: Frame) -> None:
    """A guard may stand anywhere in it."""
    frame.run.project.consult([all_of(frame.scope.module.path)])


def _is_surely_set(value: ast.expr) -> bool:
    return isinstance(value, ast.Constant) and value.value is not None and value.value is not False


class _GuardsByFile(dict[tuple[str, Version], Guards]):
    pass


def _guards(frame: Frame, release: Version) -> Guards:
    run, path = frame.run, frame.scope.module.path
    known = run.cached(_GuardsByFile)
    if (path, release) not in known:
        known[path, release] = Guards(run.project, run.project.source(path), release)
    return known[path, release]


def _is_restored(frame: Frame, name: str) -> bool:
    """Whether the program puts the name, or a function or module that holds it, in place itself."""
    patched = {f"{module}.{word}" for module, word in frame.run.effects.patches}
    dotted = name.removeprefix("import ").partition("(")[0]
    computed = f"{dotted.rpartition('.')[0]}.{ANY_NAME}"
    return computed in patched or not patched.isdisjoint(_prefixes(dotted))


def _is_spared(frame: Frame, guards: Guards) -> bool:
    """Whether the module is imported only behind guards."""
    imports = frame.run.effects.conditional_imports
    return bool(imports) and all(
        (importer := guards.of(path)) is not None and importer.excuse_import(row)
        for path, row in imports
    )


class _Search:
    def __init__(self, frame: Frame, source: Source, rows: list[int]) -> None:
        self._frame = frame
        self._rows = rows
        self._guards = _guards(frame, frame.run.jax_version or newest_release())
        self._defers_annotations = any(
            isinstance(node, ast.ImportFrom)
            and (node.module, alias.name) == ("__future__", "annotations")
            for node in source.tree.body
            for alias in getattr(node, "names", ())
        )
        # The removed modules whose import is reported, which covers their uses.
        self._imported: set[str] = set()

    def block(self, body: list[ast.stmt], names: Names) -> None:
        for statement in body:
            self._visit(statement, names, False)

    def _visit(self, node: ast.AST, names: Names, in_function: bool) -> None:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            self._import(node, names)
            return
        if not self._is_suspect(node) or type(node).__name__ == "TypeAlias":
            return
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            shadowed = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
            names = {name: full for name, full in names.items() if name not in shadowed}
        is_read = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
        if is_read and self._use(node, node, "", names):
            return
        if isinstance(node, ast.Call):
            for keyword in node.keywords:
                self._use(keyword, node.func, f"({keyword.arg}=)", names)
        # Python never evaluates the annotation of a function's local variable.
        deferred = self._defers_annotations or (in_function and isinstance(node, ast.AnnAssign))
        skipped = ("type_params", "annotation", "returns") if deferred else ("type_params",)
        in_function = isinstance(node, Def) or (in_function and not isinstance(node, ast.ClassDef))
        for field, value in ast.iter_fields(node):
            for child in () if field in skipped else value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    self._visit(child, names, in_function)

    def _use(self, site: ast.AST, node: ast.AST, keyword: str, names: Names) -> bool:
        while isinstance(node, ast.Attribute):
            keyword, node = f".{node.attr}{keyword}", node.value
        if not isinstance(node, ast.Name) or node.id not in names:
            return False
        meaning, alias = names[node.id]
        name = meaning + keyword
        if name not in removals() or name.startswith("jax.Array."):
            return False
        _rests_on_the_whole_file(self._frame)
        raises = "TypeError" if isinstance(site, ast.keyword) else "AttributeError"
        if name.endswith("(concrete=)"):
            # The parameter is still there, to be refused.
            raises = "NotImplementedError"
        covered = not self._imported.isdisjoint(_prefixes(name))
        return (
            covered
            or self._guards.is_rebound(node, alias)
            or _report(self._frame, site, name, raises)
        )

    def _import(self, node: ast.Import | ast.ImportFrom, names: Names) -> None:
        for alias, bound, meaning in imported_names(node):
            known = names.pop(bound, None)
            if meaning.partition(".")[0] not in _PACKAGES:
                continue
            full = alias.name if isinstance(node, ast.Import) else meaning
            module = full if isinstance(node, ast.Import) else node.module
            gone = next((n for n in (*_prefixes(full), f"import {module}") if n in removals()), "")
            if gone:
                _report(self._frame, alias, gone, "ImportError")
                self._imported.add(gone)
            # One of several spellings of an import tells nothing of the name that it binds.
            is_chosen = meaning not in (*_PACKAGES, "jax.numpy") and node.col_offset > 0
            if known is not None and known[0] == meaning:
                names[bound] = known
            elif is_chosen and self._guards.excuse(node, "ImportError"):
                _rests_on_the_whole_file(self._frame)
            elif not gone or meaning != full:
                names[bound] = meaning, alias

    def _is_suspect(self, node: ast.AST) -> bool:
        last = getattr(node, "end_lineno", None)
        if last is None:
            return True
        index = bisect_right(self._rows, last)
        return index > 0 and self._rows[index - 1] >= first_row(node)


def _prefixes(name: str) -> Iterator[str]:
    """A dotted name, and then each module that holds it."""
    while "." in name:
        yield name
        name = name.rpartition(".")[0]
