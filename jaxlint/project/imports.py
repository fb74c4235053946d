"""Finds the file that an import names, as Python would if the project were run or installed."""

from __future__ import annotations

import os
from collections.abc import Callable

from jaxlint.config import PROJECT_MARKERS
from jaxlint.project.files.reading import listing


class Resolver:
    def __init__(self, root: str, overlaid: Callable[[str], bool]) -> None:
        self._root = root
        self._overlaid = overlaid
        self.listings: dict[str, frozenset[str]] = {}
        self._search_paths: dict[str, list[str]] = {}
        self._found: dict[tuple[str, str, int], str | None] = {}

    def find(self, folder: str, name: str, level: int) -> str | None:
        """The file, or the namespace package's folder, that an import in `folder` names.

        `level` counts the leading dots; `name` may then be empty.
        """
        key = (folder, name, level)
        if key not in self._found:
            self._found[key] = self._find(folder, name.split(".") if name else [], level)
        return self._found[key]

    def package_parent(self, folder: str) -> str:
        """The nearest folder, from this one up, that is not a package."""
        while "__init__.py" in self.listing(folder) and os.path.dirname(folder) != folder:
            folder = os.path.dirname(folder)
        return folder

    def top_package(self, folder: str) -> str | None:
        """The outermost package that a folder is in, with a separator at its end."""
        parent = self.package_parent(folder)
        name = os.path.relpath(folder, parent).partition(os.sep)[0]
        return None if parent == folder else os.path.join(parent, name, "")

    def module_names(self, path: str) -> list[str]:
        """The dotted names by which a file can be imported, the shortest first."""
        stem = os.path.splitext(path)[0].removesuffix(os.sep + "__init__")
        bases = (os.path.join(base, "") for base in self._search_path(os.path.dirname(path)))
        found = (stem.removeprefix(base) for base in bases if stem.startswith(base))
        return sorted({name.replace(os.sep, ".") for name in found}, key=len)

    def project_root(self, folder: str) -> str | None:
        """The nearest folder, from this one up, that is marked as a project's."""
        while self.listing(folder).isdisjoint(PROJECT_MARKERS):
            if os.path.dirname(folder) == folder:
                return None
            folder = os.path.dirname(folder)
        return folder

    def _find(self, folder: str, parts: list[str], level: int) -> str | None:
        if level:
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            return self._below(folder, parts)
        namespace = None
        for base in self._search_path(folder):
            found = self._below(base, parts)
            if found is not None and found.endswith(".py"):
                return found
            namespace = namespace or found
        return namespace

    def _below(self, folder: str, parts: list[str]) -> str | None:
        for index, part in enumerate(parts):
            inner = os.path.join(folder, part)
            is_folder = part in self.listing(folder)
            if index == len(parts) - 1 and self._has(folder, part + ".py"):
                return self._init(inner) or inner + ".py"
            if not is_folder:
                return None
            folder = inner
        return self._init(folder) or (folder if self.listing(folder) else None)

    def _init(self, folder: str) -> str | None:
        return os.path.join(folder, "__init__.py") if self._has(folder, "__init__.py") else None

    def _has(self, folder: str, name: str) -> bool:
        return name in self.listing(folder) or self._overlaid(os.path.join(folder, name))

    def _search_path(self, folder: str) -> list[str]:
        """A script's own folder or a package's parent, then each folder up to the project's."""
        if folder not in self._search_paths:
            base = self.package_parent(folder)
            top = self.project_root(base) or self._root
            bases = [base]
            while base.startswith(os.path.join(top, "")) and os.path.dirname(base) != base:
                base = os.path.dirname(base)
                bases.append(base)
            bases += [os.path.join(b, "src") for b in bases if "src" in self.listing(b)]
            self._search_paths[folder] = bases
        return self._search_paths[folder]

    def listing(self, folder: str) -> frozenset[str]:
        if folder not in self.listings:
            self.listings[folder] = frozenset(listing(folder))
        return self.listings[folder]
