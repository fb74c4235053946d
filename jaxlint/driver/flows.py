"""Runs the analyses of `dataflow` on a module. They need no roots, and no run of the engine."""

from __future__ import annotations

from jaxlint.dataflow.catalogue import Catalogue
from jaxlint.dataflow.discards import find_discards
from jaxlint.dataflow.keys.search import KeySearch
from jaxlint.dataflow.timings import find_timings
from jaxlint.driver import findings
from jaxlint.driver.report import Claim
from jaxlint.events import Event
from jaxlint.project.index.index import Index
from jaxlint.stack import RECURSION_LIMIT, on_a_fresh_stack

# The rules that they serve.
CODES = frozenset({"JAX505", "JAX506", "JAX605"})


class Flows:
    """It stands for one state of the project."""

    def __init__(self, index: Index) -> None:
        self._catalogue = Catalogue(index)
        self._keys = KeySearch(self._catalogue)

    def faults(self, path: str) -> list[findings.Fault]:
        events = on_a_fresh_stack(lambda: self._events(path), RECURSION_LIMIT)
        return list(findings.faults(self._catalogue.project, events))

    def claims(self, path: str) -> list[Claim]:
        project = self._catalogue.project
        anchored = (
            (f, findings.anchor_of(project, f.event, f.span, path)) for f in self.faults(path)
        )
        return [Claim(findings.finding_of(project, *pair), "") for pair in anchored]

    def _events(self, path: str) -> list[Event]:
        catalogue = self._catalogue
        return [
            *self._keys.in_module(path),
            *find_discards(catalogue, path),
            *find_timings(catalogue, path),
        ]
