"""Where an analysis starts: a module's top level, then the code in it that nothing has called."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from jaxlint.engine.core import generators
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.state import Context, OutOfBudget, Run
from jaxlint.engine.core.usage import BUILDERS
from jaxlint.engine.semantics import calls, objects
from jaxlint.engine.semantics.modules import apply_patches, module_at
from jaxlint.models.python.signatures import underlying
from jaxlint.models.tracing import assumed_calls, recompilation
from jaxlint.models.tracing.transform_call import FlaggedCalls, OpenCalls
from jaxlint.project.consulted import mention_of
from jaxlint.project.files.source import Source
from jaxlint.project.index.imports import is_test_code, is_test_file
from jaxlint.project.index.summary import words_in
from jaxlint.project.nodes import Def, first_row, nested_statements, required_arguments
from jaxlint.values import (
    UNKNOWN,
    Class,
    Confidence,
    Descriptor,
    External,
    Function,
    Instance,
    Obscured,
    Site,
    Value,
    Wrap,
)

# The statements that one root may execute.
BUDGET = 20_000
_TRIAL_CASES = 5
# Once a test's cases have run this many statements and reached no new function, it is given only
# the sorts of value that no test of its module has had.
_IDLE_STEPS = 1_000


class AbortedRoot(NamedTuple):
    """A root whose analysis did not finish. Without an `error`, it ran out of budget."""

    site: Site
    name: str
    error: Exception | None


class Start(NamedTuple):
    # How many events there were when the root began.
    events: int
    name: str
    # It is code that could be run, as opposed to an assumed call.
    is_code: bool


class Candidate(NamedTuple):
    """A function or method that may serve as a root, with the value that its name is bound to."""

    node: Def
    value: Value
    function: Function
    owner: Class | None

    @property
    def name(self) -> str:
        return f"{self.owner.node.name}.{self.node.name}" if self.owner else self.node.name

    @property
    def inherited(self) -> bool:
        return self.function.owner is not self.owner


def key_of_site(site: Site) -> str:
    """Names a definition in the same way in every analysis."""
    return f"{site.path}:{getattr(site.node, 'lineno', 0)}:{getattr(site.node, 'col_offset', 0)}"


def key_of_row(function: Function) -> str:
    """Names a function by its first row, as the index knows it."""
    return f"{function.site.path}:{first_row(function.node)}"


def key_of_wrap(wrap: Wrap) -> str:
    target = "" if wrap.target is None else key_of_site(wrap.target.site)
    return f"{key_of_site(wrap.site)} {target}"


class Roots:
    """Runs every root of one module."""

    def __init__(self, run: Run, source: Source) -> None:
        self.run = run
        self.source = source
        self.frame = Frame(run, module_at(run, source.path).scope)
        self.aborted: list[AbortedRoot] = []
        self.starts: list[Start] = []
        # The statements that all the roots have executed.
        self.steps = 0
        self._tried: set[object] = set()

    def top_level(self) -> None:
        module = self.frame.scope.module
        outline = self.run.project.outline(self.source.path)
        module.done.update(outline.statements if outline else ())
        for statement in self.source.tree.body:
            self.attempt(statement, "", "", partial(self.frame.execute, (statement,)), True)
            self.run.settled = self.run.tick() - 1
        self.attempt(self.source.tree, "", "", lambda: apply_patches(self.run, module))

    def functions(self, chosen: Collection[str], tests: Collection[str] | None) -> None:
        """Run the `tests`, or all, and the `chosen` functions, callers before their callees."""
        candidates = [c for c in self._candidates() if self._is_root(c, chosen)]
        candidates.reverse()
        candidates.sort(
            key=lambda c: (
                not self._is_test(c),
                bool(required_arguments(c.node)),
                self._is_used(c.node.name),
            )
        )
        for candidate in candidates:
            if self._is_test(candidate):
                if tests is None or candidate.name in tests:
                    self._test(candidate)
            elif candidate.inherited or candidate.node not in self.run.entered:
                premise = "" if candidate.inherited else key_of_site(candidate.function.site)
                self.attempt(
                    candidate.node, candidate.name, premise, partial(self._call, candidate), True
                )

    def uncalled_wraps(self) -> None:
        """Call each transformed function that nothing has called, on assumed arguments."""
        run = self.run
        seen: set[str] = set()
        while run.wraps:
            batch, run.wraps = run.wraps, []
            seen.update(key_of_wrap(wrap) for wrap, _ in batch if wrap.calls)
            batch.reverse()
            batch.sort(key=lambda w: w[0].target is not None and self._is_used(w[0].target.name))
            for wrap, context in batch:
                key = key_of_wrap(wrap)
                if not wrap.calls and (wrap.target or wrap.names) and key not in seen:
                    seen.add(key)
                    name = wrap.target.name if wrap.target else wrap.transform
                    self.attempt(wrap.site.node, name, key, partial(self._assume, wrap, context))

    def other_flags(self) -> None:
        """Call each jitted function again, as if its static flags had their other values."""
        for wrap, call in self.run.notes(FlaggedCalls).one_sided():
            name = wrap.target.name if wrap.target else wrap.transform
            self.attempt(
                wrap.site.node, name, "", partial(assumed_calls.with_open_flags, wrap, call)
            )

    def other_keywords(self) -> None:
        """Call each jitted function that was given unknown keywords with all its parameters."""
        for site, wrap in list(self.run.notes(OpenCalls).items()):
            frame = Frame(self.run, module_at(self.run, site.path).scope)
            name = wrap.target.name if wrap.target else wrap.transform
            action = partial(assumed_calls.with_defaults_replaced, frame, wrap)
            self.attempt(self.source.tree, name, "", action)

    def other_settings(self) -> None:
        """A package's users may pass what its own calls of a public jitted function leave out."""
        project, path = self.run.project, self.source.path
        package = project.find(os.path.dirname(path), "", 1) or ""
        if not package.endswith(".py") or is_test_code(path, project.settings.root):
            return
        for name, value in list(self.frame.scope.vars.items()):
            if isinstance(value, Wrap) and value.site.path == path and not name.startswith("_"):
                action = partial(assumed_calls.with_settings_passed, self.frame, value)
                self.attempt(value.site.node, name, "", action)

    def attempt(
        self,
        node: ast.AST,
        name: str,
        premise: str,
        action: Callable[[], object],
        is_code: bool = False,
    ) -> None:
        """Run one root, so that whatever goes wrong in it costs that root alone."""
        run = self.run
        run.context, run.steps, run.premise = Context(), BUDGET, premise
        run.ceiling = Confidence.OBSERVED
        run.memo.clear()
        run.thrown = None
        if name:
            run.types_unsure = run.structure_unsure = False
        self.starts.append(Start(len(run.events), name, is_code))
        label = name or getattr(node, "name", "<module>")
        try:
            action()
        except (OutOfBudget, RecursionError):
            self.aborted.append(AbortedRoot(self.frame.site(node), label, None))
        except Exception as error:
            self.aborted.append(AbortedRoot(self.frame.site(node), label, error))
        self.steps += BUDGET - run.steps

    def _is_root(self, candidate: Candidate, chosen: Collection[str]) -> bool:
        if self._is_test(candidate):
            return True
        value = candidate.value
        while isinstance(value, (Descriptor, Obscured)):
            value = value.function
        if candidate.inherited:
            # An inherited jitted method may meet this class's overrides.
            return isinstance(value, Wrap)
        # A transformed function is called on assumed arguments, and a fixture by its tests.
        if isinstance(value, Instance) and isinstance(value.cls, External):
            return False
        if isinstance(value, External) or (isinstance(value, Wrap) and value.target is not None):
            return False
        # What takes no arguments can be run as it stands, with every value known.
        is_runnable = candidate.owner is None and not required_arguments(candidate.node)
        return candidate.name in chosen or (is_runnable and not is_test_file(self.source.path))

    def _is_test(self, candidate: Candidate) -> bool:
        return candidate.node.name.startswith("test") and is_test_file(self.source.path)

    def _test(self, candidate: Candidate) -> None:
        from jaxlint.models.testing import cases

        function = underlying(candidate.value)[0]
        own = isinstance(function, Function) and function.node is candidate.node
        test = cases.Test(
            candidate.value,
            function if own and isinstance(function, Function) else candidate.function,
            candidate.owner,
        )
        wraps, found = len(self.run.wraps), list[cases.Case]()
        where = candidate.owner.node if candidate.inherited and candidate.owner else candidate.node
        self.attempt(
            where, candidate.name, "", lambda: found.extend(cases.cases_of(self.frame, test))
        )
        # Cases from all over the table come first. If none of them traces, the test does not.
        run = self.run
        stride, traces, idle = -(-len(found) // _TRIAL_CASES), run.traces, 0
        for count, case in enumerate(c for start in range(stride) for c in found[start::stride]):
            if count == _TRIAL_CASES and run.traces == traces:
                break
            sorts = cases.sorts_in(case)
            if idle > _IDLE_STEPS and sorts <= self._tried:
                continue
            self._tried |= sorts
            reached = len(run.entered), len(run.traced), len(run.surely_traced)
            recompilation.forget_builds(run)
            self.attempt(
                where, candidate.name, "", partial(cases.call_test, self.frame, test, case), True
            )
            is_news = reached != (len(run.entered), len(run.traced), len(run.surely_traced))
            idle = 0 if is_news else idle + BUDGET - run.steps
        # What a test builds and is not seen to call may be broken on purpose.
        del self.run.wraps[wraps:]

    @cached_property
    def _used(self) -> set[str]:
        """The names that the module's own code refers to."""
        return words_in(self.run.index.graph.summary(self.source.path))

    def _is_used(self, name: str) -> bool:
        self.run.project.consult([mention_of(name)])
        return name in self._used

    def _assume(self, wrap: Wrap, context: Context) -> None:
        doubt = min(context.doubt, Confidence.ASSUMED) if context.trace else Confidence.ASSUMED
        self.run.context = context._replace(doubt=doubt)
        scope = module_at(self.run, wrap.site.path).scope
        assumed_calls.assume_call(Frame(self.run, scope), wrap)

    def _call(self, candidate: Candidate) -> None:
        run, node, callee = self.run, candidate.node, candidate.value
        scope = candidate.function.scope
        frame = Frame(run, scope)
        positional = [*node.args.posonlyargs, *node.args.args]
        if candidate.owner is not None:
            instance = run.library.synthetic_instance(run, candidate.owner)
            if node.name in BUILDERS:
                # It builds a new object, which no method has been compiled with.
                instance = instance.with_fields({}, run.tick())
            callee = objects.own_method(frame, node, instance, node.name)
            if isinstance(candidate.value, Descriptor) and "property" in candidate.value.kind:
                return
            positional = positional[_takes_receiver(candidate) :]
        args = [assumed_calls.stand_in(run, candidate.function, p) for p in positional]
        kwargs = {
            p.arg: assumed_calls.stand_in(run, candidate.function, p) for p in node.args.kwonlyargs
        }
        rest, more = (UNKNOWN if star else None for star in (node.args.vararg, node.args.kwarg))
        if not required_arguments(candidate.node):
            # It can be called as it stands.
            args, kwargs, rest, more = [], {}, None, None
        callee = callee.function if isinstance(callee, Obscured) else callee
        generators.advance(run, calls.call(callee, Call(frame, node, args, kwargs, rest, more)))

    def _candidates(self) -> Iterator[Candidate]:
        scope = self.frame.scope
        for node in _definitions(self.source.tree.body):
            value = scope.vars.get(node.name, UNKNOWN)
            if not isinstance(node, ast.ClassDef):
                function = Function(node, scope, None, 0)
                yield Candidate(node, function if value is UNKNOWN else value, function, None)
            elif isinstance(value, Class) and value.node is node:
                yield from _methods(value)


def _methods(cls: Class) -> Iterator[Candidate]:
    seen: set[str] = set()
    for base in cls.mro:
        if isinstance(base, Class):
            for node in _definitions(base.node.body):
                value = base.attributes.get(node.name)
                if value is not None and node.name not in seen and isinstance(node, Def):
                    yield Candidate(node, value, Function(node, base.scope, base, 0), cls)
            seen.update(base.attributes)


def _definitions(body: list[ast.stmt]) -> Iterator[Def | ast.ClassDef]:
    pending = body[::-1]
    while pending:
        if isinstance(node := pending.pop(), (Def, ast.ClassDef)):
            yield node
        elif isinstance(node, (ast.If, ast.Try, ast.With)):
            pending += reversed(nested_statements(node))


def _takes_receiver(candidate: Candidate) -> bool:
    static = isinstance(candidate.value, Descriptor) and candidate.value.kind == "staticmethod"
    return candidate.owner is not None and not static
