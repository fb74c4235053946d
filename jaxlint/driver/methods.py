"""Analyses a method that a call may reach: on a synthetic instance, with the call's tracers.

Nothing shows that the call does reach it, so what is found is a warning.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.config import Version
from jaxlint.driver import findings, provenance
from jaxlint.driver.report import Lead, Method
from jaxlint.driver.roots import Roots, key_of_row
from jaxlint.engine.core import widening
from jaxlint.engine.core.state import Run
from jaxlint.engine.semantics.virtual import Namesakes
from jaxlint.events import MayReach
from jaxlint.models.dispatch import Models
from jaxlint.models.python.type_hints import renew_instances
from jaxlint.models.tracing.possible_calls import call_possibly
from jaxlint.project.index.hierarchy import Dispatch
from jaxlint.project.index.index import Index
from jaxlint.values import Tracer


class Methods:
    """One run serves them all, so that each module's top level is evaluated once."""

    def __init__(self, index: Index, jax_version: Version | None) -> None:
        models = Models(index.graph.project.settings.jit_wrappers)
        self.run = Run(index, "", models, jax_version, None)

    def analyse(self, dispatch: Dispatch) -> Method:
        run, project = self.run, self.run.project
        # A summary would hide from this method what an earlier one had met.
        run.forget()
        run.events, run.dispatches, run.traced = [], {}, {}
        run.wraps, run.entered = [], {}
        widening.start_afresh(run)
        run.renew(Namesakes)
        start, run.written = run.tick(), []
        source = project.source(dispatch.cls.path)
        roots = Roots(run, source)
        roots.attempt(source.tree, "", "", lambda: call_possibly(roots.frame, dispatch))
        if any(target.born < start for target in run.written):
            renew_instances(run)
        # Without a real call, only what happens to the tracers themselves is worth telling.
        events = [e for e in run.events if e.raises and _is_of_an_argument(e)]
        return Method(
            [findings.finding_of(project, f, f.span) for f in findings.faults(project, events)],
            list(leads_of(run)),
            sorted(map(key_of_row, run.traced.values())),
            sorted(run.take_bodies()),
        )


def leads_of(run: Run) -> Iterator[Lead]:
    """The calls of an analysis that may reach methods which it did not run."""
    targets: dict[MayReach, list[Dispatch]] = {}
    for dispatch, event in run.dispatches.items():
        targets.setdefault(event, []).append(dispatch)
    for event, dispatches in targets.items():
        call = findings.span_of(run.project, event.site)
        anchor = findings.anchor_of(run.project, event, call, run.path or call.path)
        yield Lead(
            findings.notes_of(run.project, provenance.explain(event)), call, anchor, dispatches
        )


def _is_of_an_argument(event: object) -> bool:
    value = getattr(event, "value", None)
    return isinstance(value, Tracer) and bool(value.sources)
