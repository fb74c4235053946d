"""Runs the analyses of `dataflow` on a module. They need no roots, and no run of the engine."""

from __future__ import annotations

from jaxlint.dataflow.catalogue import Catalogue
from jaxlint.dataflow.discards import find_discards
from jaxlint.dataflow.keys.search import KeySearch
from jaxlint.dataflow.timings import find_timings
from jaxlint.events import Event
from jaxlint.project.consulted import body_of
from jaxlint.project.index.edits import Edit
from jaxlint.project.index.index import Index
from jaxlint.stack import RECURSION_LIMIT, on_a_fresh_stack

# The rules that they serve.
CODES = frozenset({"JAX505", "JAX506", "JAX605"})


class Flows:
    """It stands for one state of the project."""

    def __init__(self, index: Index) -> None:
        self._catalogue = Catalogue(index)
        self._keys = KeySearch(self._catalogue)

    def events(self, path: str, edit: Edit | None = None) -> list[Event]:
        """Given an edit, keys are followed only from the definitions that it changed."""
        return on_a_fresh_stack(lambda: self._events(path, edit), RECURSION_LIMIT)

    def _events(self, path: str, edit: Edit | None) -> list[Event]:
        catalogue = self._catalogue
        names = list(catalogue.graph.summary(path).definitions)
        if edit is not None:
            names = [name for name in names if not edit.names.isdisjoint((name, body_of(name)))]
        return [
            *self._keys.in_module(path, names),
            *find_discards(catalogue, path),
            *find_timings(catalogue, path),
        ]
