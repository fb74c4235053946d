"""The unit of work: one module, with what it imports from the project."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import partial

from jaxlint.config import Version
from jaxlint.diagnostics import Note, Span
from jaxlint.driver import findings
from jaxlint.driver.methods import leads_of
from jaxlint.driver.report import Claim, Job, Lead, ModuleResult, Transformed
from jaxlint.driver.roots import Roots, Start, key_of_row, key_of_site, key_of_wrap
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.heap import settle_escapes
from jaxlint.engine.core.state import Run
from jaxlint.engine.semantics import objects
from jaxlint.engine.semantics.modules import apply_effects, lookup
from jaxlint.events import Crossed, Event, Facts, RemovedName
from jaxlint.models.dispatch import Models
from jaxlint.models.registry import load
from jaxlint.models.releases.removed import find_removed
from jaxlint.models.tables import removals
from jaxlint.models.tracing import assumed_calls, possible_calls, public_calls, transform_call
from jaxlint.project.index.index import Index
from jaxlint.project.nodes import enclosing_names, last_name
from jaxlint.project.project import Project
from jaxlint.stack import RECURSION_LIMIT, on_a_fresh_stack
from jaxlint.values import Class, Confidence, External, Site, Value, Wrap


class Analysis:
    _run: Run
    _roots: Roots

    def __init__(
        self,
        index: Index,
        job: Job,
        jax_version: Version | None,
        facts: Facts | None = None,
        tests: Collection[str] | None = None,
    ) -> None:
        """Of a module's tests, only the named ones are run, if any are named."""
        self._tests = tests
        self._index, self._project = index, index.graph.project
        self._job = job
        self._source = self._project.source(job.path)
        # The calls that a library expects of the module's classes.
        self._expected: list[Lead] = []
        on_a_fresh_stack(partial(self._run_roots, jax_version, facts), RECURSION_LIMIT)
        settle_escapes(self._run.events)
        if facts is not None:
            facts.events += self._run.events

    def faults(self) -> Iterator[findings.Fault]:
        return findings.faults(self._project, self._run.events)

    def result(self) -> ModuleResult:
        run, project, path = self._run, self._project, self._job.path
        claims: dict[tuple[object, ...], Claim] = {}
        first: dict[object, Event] = {}
        for fault in self.faults():
            first.setdefault((fault.code, fault.span, fault.severity), fault.event)
            # What a real call shows does not rest on the assumption that nothing calls the root.
            premise = "" if fault.event.confidence is Confidence.OBSERVED else fault.event.premise
            anchor = findings.anchor_of(project, fault.event, fault.span, path)
            identity = (fault.code, fault.span, fault.severity, premise, anchor)
            if identity not in claims:
                claims[identity] = Claim(findings.finding_of(project, fault, anchor), premise)
        called = {key_of_site(f.site) for f in run.entered.values() if f.scope.module.path != path}
        calls = [e for e in run.events if isinstance(e, Crossed) and not e.assumed]
        called |= {
            key for e in calls if not e.doubtful and (key := key_of_wrap(e.wrap)) != e.premise
        }
        run.log_names()
        aborted = [(Note(self._span(one.site), one.name), one.error) for one in self._roots.aborted]
        unfollowed = [
            Note(self._span(site), f"{_callee_text(site.node)}: {reason}")
            for site, reason in run.unfollowed.items()
        ]
        return ModuleResult(
            list(claims.values()),
            sorted(called),
            sorted({key_of_wrap(event.wrap) for event in calls} - called),
            self._transformed(),
            sorted(key_of_row(run.traced[node]) for node in run.surely_traced),
            sorted(set(map(key_of_row, run.traced.values()))),
            list(dict.fromkeys(note for note, error in aborted if error is None)),
            sorted(unfollowed),
            [
                Note(note.span, f"in `{note.message}`: {_describe(error)}")
                for note, error in aborted
                if error is not None
            ],
            self._roots.steps,
            self._roots_of(set(first.values())),
            [*leads_of(run), *self._expected],
        )

    def close(self) -> None:
        self._run.close()

    def _roots_of(self, events: set[Event]) -> list[str]:
        places = (
            i for i, event in enumerate(self._run.events if events else ()) if event in events
        )
        return sorted({self._start_of(index).name for index in places})

    def _start_of(self, event: int) -> Start:
        starts = self._roots.starts
        return starts[bisect_left(starts, (event + 1,)) - 1]

    def _run_roots(self, jax_version: Version | None, facts: Facts | None) -> None:
        job, tree = self._job, self._source.tree
        self._roots = roots = _begin(self._index, job, jax_version, facts)
        self._run = roots.run
        roots.top_level()
        roots.functions(set(job.roots), self._tests)
        for name, by_pattern in job.assumed:
            roots.attempt(tree, name, "", partial(self._assume_jit, name, by_pattern))
        roots.uncalled_wraps()
        roots.other_flags()
        roots.other_keywords()
        roots.other_settings()
        roots.attempt(tree, "", "", self._expect_calls)

    def _expect_calls(self) -> None:
        frame = self._roots.frame
        for value in list(frame.scope.vars.values()):
            if isinstance(value, Class) and value.scope is frame.scope:
                for dispatch in possible_calls.expected_of(frame, value):
                    span, name = self._span(frame.site(value.node)), dispatch.cls.name
                    said = f"`{name}` is a module, whose `__call__` is expected to be traced"
                    self._expected.append(Lead((Note(span, said),), None, span, [dispatch]))

    def _assume_jit(self, dotted: str, by_pattern: bool) -> None:
        run, frame = self._run, self._roots.frame
        first, *rest = dotted.split(".")
        value = lookup(run, frame.scope, first)
        for name in rest:
            if isinstance(value, Class):
                value = public_calls.method_of(frame, value, name)
            else:
                value = objects.get(frame, self._source.tree, value, name)
        load("jax")
        if by_pattern:
            run.doubt(Confidence.ASSUMED)
            public_calls.call_as_a_user(frame, value)
            return
        wrap = transform_call.make_wrap(Call(frame, self._source.tree, []), "jax.jit", value, {})
        if wrap.target is not None:
            wrap.site, wrap.calls = wrap.target.site, 1
            run.doubt(Confidence.ASSUMED)
            assumed_calls.assume_call(frame, wrap)

    def _span(self, site: Site) -> Span:
        return findings.span_of(self._project, site)

    def _transformed(self) -> list[Transformed]:
        entries: dict[tuple[Site, ast.AST | None], tuple[Wrap, set[tuple[str, str]]]] = {}
        for index, event in enumerate(self._run.events):
            if isinstance(event, Crossed):
                wrap = event.wrap
                _, reached = entries.setdefault(
                    (wrap.site, wrap.target.node if wrap.target else None), (wrap, set())
                )
                _, root, is_code = self._start_of(index)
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


def removed_names(index: Index, job: Job, jax_version: Version | None) -> list[RemovedName]:
    """Those that a module's text shows, without running it."""
    roots = on_a_fresh_stack(partial(_begin, index, job, jax_version, None), RECURSION_LIMIT)
    return [event for event in roots.run.events if isinstance(event, RemovedName)]


def _begin(index: Index, job: Job, jax_version: Version | None, facts: Facts | None) -> Roots:
    """Apply what other modules do to this one, and read its text for removed names."""
    project = index.graph.project
    run = Run(index, job.path, Models(project.settings.jit_wrappers), jax_version, facts)
    run.effects, source = job.effects, project.source(job.path)
    roots = Roots(run, source)
    restored = removals() if run.effects.patches else ()
    roots.attempt(source.tree, "", "", lambda: apply_effects(run, restored))
    roots.attempt(source.tree, "", "", lambda: find_removed(roots.frame, source))
    return roots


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
