"""The unit of work: one module, with what it imports from the project."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

from jaxlint import checks, policy
from jaxlint.config import Version
from jaxlint.diagnostics import Draft, Finding, Note, Severity, Span
from jaxlint.driver import provenance
from jaxlint.driver.report import Claim, Job, ModuleResult, Transformed
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.heap import settle_escapes
from jaxlint.engine.core.state import Run
from jaxlint.engine.roots import SHALLOW, Roots, key_of_site, key_of_wrap
from jaxlint.engine.semantics import objects
from jaxlint.engine.semantics.modules import apply_effects, lookup
from jaxlint.events import Crossed, Escaped, Event, Facts
from jaxlint.models.dispatch import Models
from jaxlint.models.registry import load
from jaxlint.models.releases.removed import find_removed
from jaxlint.models.root_filter import RootFilter
from jaxlint.models.tables import removals
from jaxlint.models.tracing import assumed_calls, transform_call
from jaxlint.project.nodes import enclosing_names, last_name
from jaxlint.project.project import Project
from jaxlint.stack import fits_this_stack, on_a_fresh_stack
from jaxlint.values import Class, Confidence, External, Site, Value, Wrap

# Following a call takes some twenty frames of the interpreter's own.
RECURSION_LIMIT = 40_000


class Analysis:
    _run: Run
    _roots: Roots

    def __init__(
        self,
        project: Project,
        job: Job,
        jax_version: Version | None,
        facts: Facts | None = None,
    ) -> None:
        self._project = project
        self._job = job
        self._source = project.source(job.path)
        run_roots = partial(self._run_roots, jax_version, facts)
        # Few modules go deep, so most get by on a first try. A second would record facts twice.
        if facts is not None or not fits_this_stack(run_roots) or self._roots.overflowed:
            on_a_fresh_stack(run_roots, RECURSION_LIMIT)
        settle_escapes(self._run.events)
        if facts is not None:
            facts.events += self._run.events

    def faults(self) -> Iterator[tuple[str, Span, Severity, Draft, Event]]:
        """Every event that is worth reporting, with its rule's code and its place."""
        events = self._run.events
        # A leak is reported where the void tracer is used, if that is in sight.
        used = {event.store.site for event in events if isinstance(event, Escaped) and event.store}
        for event in events:
            if isinstance(event, Crossed) or (
                isinstance(event, Escaped) and not event.store and event.site in used
            ):
                continue
            severity = policy.severity(event)
            verdict = severity and checks.judge(event)
            if severity and verdict:
                code, draft = verdict
                yield (
                    code,
                    self._span(Site(event.site.path, draft.node or event.site.node)),
                    severity,
                    draft,
                    event,
                )

    def result(self) -> ModuleResult:
        run = self._run
        claims: dict[tuple[object, ...], Claim] = {}
        for code, span, severity, draft, event in self.faults():
            # What a real call shows does not rest on the assumption that nothing calls the root.
            premise = "" if event.confidence is Confidence.OBSERVED else event.premise
            anchor = self._anchor(event, span)
            identity = (code, span, severity, premise, anchor)
            if identity not in claims:
                trace = tuple(
                    Note(self._span(site), text) for site, text in provenance.explain(event)
                )
                finding = Finding(
                    code,
                    severity,
                    draft.message,
                    span,
                    trace,
                    draft.label,
                    draft.help,
                    event.raises,
                    (anchor,),
                )
                claims[identity] = Claim(finding, premise)
        path = self._job.path
        called = {key_of_site(f.site) for f in run.entered.values() if f.scope.module.path != path}
        calls = [e for e in run.events if isinstance(e, Crossed) and not e.assumed]
        called |= {
            key for e in calls if not e.doubtful and (key := key_of_wrap(e.wrap)) != e.premise
        }
        aborted = [(Note(self._span(m.site), m.name), m.error) for m in self._roots.aborted]
        return ModuleResult(
            list(claims.values()),
            sorted(called),
            sorted({key_of_wrap(event.wrap) for event in calls} - called),
            self._transformed(),
            [note for note, error in aborted if error is None],
            sorted(Note(self._span(site), _callee_text(site.node)) for site in run.unfollowed),
            [
                Note(note.span, f"in `{note.message}`: {_describe(error)}")
                for note, error in aborted
                if error is not None
            ],
        )

    def close(self) -> None:
        self._run.close()

    def _run_roots(self, jax_version: Version | None, facts: Facts | None) -> None:
        project, tree = self._project, self._source.tree
        self._run = run = Run(project, Models(project.settings.jit_wrappers), jax_version, facts)
        run.effects = self._job.effects
        run.relevance = RootFilter(project, self._source, self._job.words)
        self._roots = roots = Roots(run, self._source)
        roots.attempt(tree, "", "", 0, find_removed, roots.frame, self._source)
        roots.attempt(
            tree, "", "", 0, apply_effects, run, removals() if run.effects.patches else ()
        )
        roots.top_level()
        roots.functions()
        for name in self._job.assumed:
            roots.attempt(tree, name, "", SHALLOW, self._assume_jit, name)
        roots.uncalled_wraps()

    def _assume_jit(self, dotted: str) -> None:
        run, frame = self._run, self._roots.frame
        first, *rest = dotted.split(".")
        value = lookup(run, frame.scope, first)
        for name in rest:
            owner = (
                run.library.synthetic_instance(run, value) if isinstance(value, Class) else value
            )
            value = objects.get(frame, self._source.tree, owner, name)
        load("jax")
        wrap = transform_call.make_wrap(Call(frame, self._source.tree, []), "jax.jit", value, {})
        if wrap.target is not None:
            wrap.site, wrap.calls = wrap.target.site, 1
            run.doubt(Confidence.ASSUMED)
            assumed_calls.assume_call(frame, wrap)

    def _span(self, site: Site) -> Span:
        span = self._project.source(site.path).span(site.node)
        if isinstance(site.node, ast.stmt) and hasattr(site.node, "body"):
            line = self._project.source(site.path).line(span.row, span.cell)
            return span._replace(end_row=span.row, end_column=len(line) + 1)
        return span

    def _anchor(self, event: Event, span: Span) -> Span:
        """The last place in this module on the way to a fault."""
        if span.path == self._job.path:
            return span
        sites = [activation.call for activation in reversed(event.stack)]
        trace = event.trace
        while trace is not None:
            sites.append(trace.wrap.site)
            trace = trace.parent
        sites += [activation.function.site for activation in event.stack]
        here = next((site for site in sites if site and site.path == self._job.path), None)
        return self._span(here or Site(self._job.path, self._source.tree))

    def _transformed(self) -> list[Transformed]:
        starts = self._roots.starts
        entries: dict[tuple[Site, ast.AST | None], tuple[Wrap, set[tuple[str, str]]]] = {}
        for index, event in enumerate(self._run.events):
            if isinstance(event, Crossed):
                wrap = event.wrap
                _, reached = entries.setdefault(
                    (wrap.site, wrap.target.node if wrap.target else None), (wrap, set())
                )
                _, root, is_code = starts[bisect_left(starts, (index + 1,)) - 1]
                if is_code:
                    reached.add((self._job.path, root))
        return [
            Transformed(
                _qualified_name(self._project, wrap),
                self._span(wrap.target.site if wrap.target else wrap.site),
                wrap.transform,
                self._span(wrap.site),
                tuple(sorted(reached)),
            )
            for wrap, reached in entries.values()
        ]


def _qualified_name(project: Project, wrap: Wrap) -> str:
    if wrap.target is None:
        inner: Value = wrap.inner
        while (
            step := getattr(inner, "function", None) or getattr(inner, "inner", None)
        ) is not None:
            inner = step
        return inner.name if isinstance(inner, External) else "<unknown>"
    tree = project.source(wrap.target.site.path).tree
    return ".".join([*enclosing_names(tree, wrap.target.node), wrap.target.name])


def _callee_text(node: ast.AST) -> str:
    return last_name(getattr(node, "func", node)) or "<expression>"


def _describe(error: Exception) -> str:
    traceback = error.__traceback__
    while traceback is not None and traceback.tb_next is not None:
        traceback = traceback.tb_next
    place = f" at {traceback.tb_frame.f_code.co_name}:{traceback.tb_lineno}" if traceback else ""
    return f"{type(error).__name__}: {error}{place}"
