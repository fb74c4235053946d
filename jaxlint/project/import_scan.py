"""What a scan of the text tells, without parsing: who imports whom, and who may reach JAX."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from jaxlint.project.files.reading import is_notebook
from jaxlint.project.project import Project

_LIBRARIES = (b"jax", b"flax", b"equinox", b"numpyro", b"diffrax", b"optimistix", b"haiku")
_USES_LIBRARY = re.compile(
    rb"(?:import|from|,)[ \t]+(?:" + b"|".join(_LIBRARIES) + rb")|JAX_DISABLE_JIT"
)
_IMPORT = re.compile(rb"import[ \t]+(\([^)]*|(?:[^\r\n#;\\]|\\\r?\n)*)")
_FROM = re.compile(rb"(?:^|[:;])[ \t\f]*(?:from[ \t]+(\.*)[ \t]*([^\s.][^\s]*)?[ \t]+)?\Z")
_NAME = re.compile(rb"(?:^|,)[\s(\\]*(?:#[^\n]*\s*)*([\w.\x80-\xff]+)")
# Apart, since a pattern that starts with a literal is searched for many times faster.
_WRAPPED = [re.compile(word + rb"\b") for word in (b"jit", b"vmap", b"pmap")]
_DEFINITION = re.compile(rb"def[ \t]+(\w+)")
_ASSIGNED = re.compile(rb"(\w+)[ \t]*=[ \t]*(?:[\w.]+\()?[\w.]*\Z")


class Survey:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._imports: dict[str, list[str]] = {}
        self._reaches: dict[str, bool] = {}
        self._jitted: dict[str, frozenset[str]] = {}
        self._exported: dict[str, frozenset[str]] = {}

    def forget(self, path: str, everything: bool) -> None:
        """Drop what a change to this file outdates; `everything` if files came or went."""
        self._reaches.clear()
        self._exported.clear()
        self._jitted.pop(path, None)
        if everything:
            self._imports.clear()
        self._imports.pop(path, None)

    def imports(self, path: str) -> list[str]:
        """The project's files that a file imports, anywhere in its text."""
        if path not in self._imports:
            folder = os.path.dirname(path)
            found = {
                self._project.find(folder, name, level) for name, level in self._imported(path)
            }
            self._imports[path] = sorted(f for f in found if f and f != path and f.endswith(".py"))
        return self._imports[path]

    def dependents(self, paths: Iterable[str]) -> list[str]:
        """The other files that import any of these, however indirectly."""
        start = set(paths)
        importers: dict[str, list[str]] = {}
        others = [path for path in self._project.files() if path not in start]
        for path in others:
            for imported in self.imports(path):
                importers.setdefault(imported, []).append(path)
        found, pending = set[str](), list(start)
        while pending:
            fresh = set(importers.pop(pending.pop(), ())) - found
            found |= fresh
            pending += fresh
        return sorted(found)

    def reaches_jax(self, path: str) -> bool:
        """Whether a file, or one that it imports, imports JAX or a library built on it."""
        seen, pending = {path}, [path]
        for current in pending:
            known = self._reaches.get(current)
            if known or (known is None and self._uses_jax(current)):
                self._reaches[path] = True
                return True
            if known is None:
                fresh = [imported for imported in self.imports(current) if imported not in seen]
                seen.update(fresh)
                pending += fresh
        self._reaches.update(dict.fromkeys(seen, False))
        return False

    def transformed_names(self, path: str) -> list[str]:
        """The names that a file or its imports bind to transformed functions."""
        return sorted(self._jitted_in(path).union(*map(self._exports, self.imports(path))))

    def _uses_jax(self, path: str) -> bool:
        content = self._project.content(path)
        wrappers = self._project.settings.jit_wrappers
        if any(name.rpartition(".")[2].encode() in content for name in wrappers):
            return True
        named = any(word in content for word in (*_LIBRARIES, b"JAX_"))
        return named and _USES_LIBRARY.search(content) is not None

    def _exports(self, path: str) -> frozenset[str]:
        if os.path.basename(path) != "__init__.py":
            return self._jitted_in(path)
        if path not in self._exported:
            seen, pending = {path}, [path]
            for current in pending:
                if os.path.basename(current) == "__init__.py":
                    fresh = [imported for imported in self.imports(current) if imported not in seen]
                    seen.update(fresh)
                    pending += fresh
            self._exported[path] = frozenset().union(*map(self._jitted_in, seen))
        return self._exported[path]

    def _jitted_in(self, path: str) -> frozenset[str]:
        if path not in self._jitted:
            code, names = self._code(path), set()
            for pattern in _WRAPPED:
                for match in pattern.finditer(code):
                    before = _line_before(code, match.start())
                    is_decorator = before.lstrip().startswith(b"@") or before.strip() in (
                        b"",
                        b"jax.",
                    )
                    found = (
                        _DEFINITION.search(code, match.end())
                        if is_decorator
                        else _ASSIGNED.search(before)
                    )
                    if found is not None:
                        names.add(found[1].decode())
            self._jitted[path] = frozenset(names)
        return self._jitted[path]

    def _imported(self, path: str) -> Iterator[tuple[str, int]]:
        code = self._code(path)
        for match in _IMPORT.finditer(code):
            head = _FROM.search(_line_before(code, match.start()))
            if head is None:
                continue
            names = [name.decode(errors="replace") for name in _NAME.findall(match[1])]
            if head[1] is None:
                for name in names:
                    yield name, 0
                    yield name.partition(".")[0], 0
            else:
                module = (head[2] or b"").decode(errors="replace")
                yield module, len(head[1])
                package = self._project.find(os.path.dirname(path), module, len(head[1]))
                if package and (package.endswith("__init__.py") or not package.endswith(".py")):
                    yield from ((f"{module}.{name}".lstrip("."), len(head[1])) for name in names)

    def _code(self, path: str) -> bytes:
        if not is_notebook(path):
            return self._project.content(path).removeprefix(b"\xef\xbb\xbf")
        source = self._project.try_source(path)
        return b"" if source is None else source.text.encode(errors="replace")


def _line_before(code: bytes, position: int) -> bytes:
    start = max(position - 200, 0)
    return code[
        max(code.rfind(b"\n", start, position), code.rfind(b"\r", start, position), start - 1)
        + 1 : position
    ]
