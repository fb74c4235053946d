"""Where an analysis starts: a module's top level, then the code in it that nothing has called."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from jaxlint.engine.core import generators
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.state import Context, OutOfBudget, Relevance, Run
from jaxlint.engine.semantics import calls, objects
from jaxlint.engine.semantics.modules import apply_patches, module_at
from jaxlint.project.files.source import Source
from jaxlint.project.nodes import Def, is_main_guard, last_name, nested_statements
from jaxlint.values import (
    UNKNOWN,
    Class,
    Confidence,
    Descriptor,
    External,
    Function,
    Native,
    Site,
    Value,
    Wrap,
)

# The statements that one root may execute.
BUDGET = 20_000
# The statements that a module spends on functions that merely call transformed ones.
CALLERS_BUDGET = 150
# After so many searches of a text for a name, counting all its words is quicker.
MAX_SEARCHES = 100
# How many calls a root follows for their values alone: in a program's entry point, over all of a
# module's top level, and in a function with parameters.
DEEP, TOP_LEVEL, SHALLOW = 150, 60, 3
# How many calls a root follows behind undecided tests inside a trace: at least, and at most.
CONDITIONAL_CALLS, MAX_CONDITIONAL_CALLS = 6, 60
_EXPECTED_FAILURES = ("xfail", "expectedFailure")


class AbortedRoot(NamedTuple):
    """A root whose analysis did not finish. Without an `error`, it ran out of budget."""

    site: Site
    name: str
    error: Exception | None


class Candidate(NamedTuple):
    """A function or method that may serve as a root, with the value that its name is bound to."""

    node: Def
    value: Value
    function: Function
    owner: Class | None


def key_of_site(site: Site) -> str:
    """Names a definition in the same way in every analysis."""
    return f"{site.path}:{getattr(site.node, 'lineno', 0)}:{getattr(site.node, 'col_offset', 0)}"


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
        # Whether some root met the recursion limit.
        self.overflowed = False
        self._searches = 0
        self._counts: Counter[str] | None = None
        run.conditional_calls = MAX_CONDITIONAL_CALLS
        # Where each root's events begin, its dotted name, and whether it is code that can be run.
        self.starts: list[tuple[int, str, bool]] = []

    def top_level(self) -> None:
        module = self.frame.scope.module
        outline = self.run.project.outline(self.source.path)
        module.done.update(outline.statements if outline else ())
        call_budget = TOP_LEVEL
        for statement in self.source.tree.body:
            call_budget = DEEP if is_main_guard(statement) else max(call_budget, 0)
            self.attempt(statement, "", "", call_budget, self.frame.execute, (statement,))
            call_budget, self.run.settled = self.run.call_budget, self.run.clock
        self.attempt(self.source.tree, "", "", 0, apply_patches, self.run, module)

    def functions(self) -> None:
        """Run the functions that may reach a transform, callers before those that they call."""
        leads = [(lead, c) for c in self._candidates() if (lead := self._relevance(c))]
        leads.reverse()
        leads.sort(key=lambda p: (bool(_required(p[1])), self._is_mentioned(p[1].node.name)))
        left_for_callers = CALLERS_BUDGET
        for lead, candidate in leads:
            inherited = candidate.function.owner is not candidate.owner
            if candidate.node in self.run.entered and not inherited:
                continue
            if lead is Relevance.CALLER and left_for_callers <= 0:
                continue
            name = ".".join([c.node.name for c in (candidate.owner, candidate) if c])
            premise = "" if inherited else key_of_site(candidate.function.site)
            call_budget = SHALLOW if _required(candidate) else DEEP
            self.attempt(candidate.node, name, premise, call_budget, self._call, candidate)
            if lead is Relevance.CALLER:
                left_for_callers -= BUDGET - self.run.steps

    def uncalled_wraps(self) -> None:
        """Call each transformed function that nothing has called, on assumed arguments."""
        run = self.run
        seen: set[str] = set()
        while run.wraps:
            batch, run.wraps = run.wraps, []
            seen.update(key_of_wrap(wrap) for wrap, _ in batch if wrap.calls)
            batch.reverse()
            batch.sort(
                key=lambda w: w[0].target is not None and self._is_mentioned(w[0].target.name)
            )
            for wrap, context in batch:
                key = key_of_wrap(wrap)
                if not wrap.calls and (wrap.target or wrap.names) and key not in seen:
                    seen.add(key)
                    name = wrap.target.name if wrap.target else wrap.transform
                    self.attempt(wrap.site.node, name, key, SHALLOW, self._assume, wrap, context)

    def attempt(
        self,
        node: ast.AST,
        name: str,
        premise: str,
        call_budget: int,
        action: Callable[..., object],
        *args: object,
    ) -> None:
        """Run one root, so that whatever goes wrong in it costs that root alone."""
        run = self.run
        run.context, run.steps, run.premise, run.call_budget = (
            Context(),
            BUDGET,
            premise,
            call_budget,
        )
        # Those that a root leaves unspent go to the next.
        run.conditional_calls = min(
            max(run.conditional_calls, 0) + CONDITIONAL_CALLS, MAX_CONDITIONAL_CALLS
        )
        run.memo.clear()
        run.thrown = None
        self.starts.append((len(run.events), name, action in (self._call, self.frame.execute)))
        known = len(run.wraps)
        label = name or getattr(node, "name", "<module>")
        try:
            action(*args)
        except (OutOfBudget, RecursionError) as error:
            self.overflowed |= isinstance(error, RecursionError)
            self.aborted.append(AbortedRoot(self.frame.site(node), label, None))
        except Exception as error:
            self.aborted.append(AbortedRoot(self.frame.site(node), label, error))
        if name.rpartition(".")[2].startswith("test"):
            # What a test builds and is not seen to call may be broken on purpose.
            del run.wraps[known:]

    def _is_mentioned(self, name: str) -> bool:
        """Whether a name occurs in the module beyond its definition."""
        text = self.source.text
        self._searches += 1
        if self._searches == MAX_SEARCHES:
            self._counts = Counter(re.findall(r"\w+", text))
        if self._counts is not None:
            return self._counts[name] > 1
        return text.find(name, text.find(name) + 1) >= 0

    def _assume(self, wrap: Wrap, context: Context) -> None:
        doubt = min(context.doubt, Confidence.ASSUMED) if context.trace else Confidence.ASSUMED
        self.run.context = context._replace(doubt=doubt)
        scope = module_at(self.run, wrap.site.path).scope
        self.run.library.assume_call(Frame(self.run, scope), wrap)

    def _call(self, candidate: Candidate) -> None:
        run, node, callee = self.run, candidate.node, candidate.value
        scope = candidate.function.scope
        frame = Frame(run, scope)
        positional = [*node.args.posonlyargs, *node.args.args]
        if candidate.owner is not None:
            instance = run.library.synthetic_instance(run, candidate.owner)
            callee = objects.method(frame, node, instance, node.name) or UNKNOWN
            if isinstance(candidate.value, Descriptor) and "property" in candidate.value.kind:
                return
            positional = positional[_takes_receiver(candidate) :]
        args = [run.library.annotated(run, scope, p.annotation) for p in positional]
        kwargs = {
            p.arg: run.library.annotated(run, scope, p.annotation) for p in node.args.kwonlyargs
        }
        rest, more = (UNKNOWN if star else None for star in (node.args.vararg, node.args.kwarg))
        if not _required(candidate):
            # It can be called as it stands, as `main` is.
            args, kwargs, rest, more = [], {}, None, None
        if any(last_name(getattr(d, "func", d)) in _EXPECTED_FAILURES for d in node.decorator_list):
            run.context = run.context._replace(catching=frozenset({"Exception"}))
        generators.advance(run, calls.call(callee, Call(frame, node, args, kwargs, rest, more)))

    def _relevance(self, candidate: Candidate) -> Relevance:
        value = candidate.value
        while isinstance(value, (Descriptor, Native)) and hasattr(value, "function"):
            value = value.function
        if candidate.function.owner is not candidate.owner:
            # An inherited jitted method may meet this class's overrides.
            return Relevance.DIRECT if isinstance(value, Wrap) else Relevance.NONE
        if isinstance(value, External) or (isinstance(value, Wrap) and value.target is not None):
            return Relevance.NONE
        if not isinstance(value, Function):
            return Relevance.DIRECT
        if not _required(candidate) and not candidate.node.args.defaults:
            return Relevance.DIRECT
        # A decorator of the project's own may apply a transform when it is called.
        return max(self.run.relevance(value), self.run.relevance(candidate.function))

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
    for node in body:
        if isinstance(node, (Def, ast.ClassDef)):
            yield node
        elif isinstance(node, (ast.If, ast.Try, ast.With)):
            yield from _definitions(nested_statements(node))


def _takes_receiver(candidate: Candidate) -> bool:
    static = isinstance(candidate.value, Descriptor) and candidate.value.kind == "staticmethod"
    return candidate.owner is not None and not static


def _required(candidate: Candidate) -> int:
    """How many arguments a call must give, counting `self`; `*args` counts as one."""
    signature = candidate.node.args
    given = len(signature.posonlyargs) + len(signature.args) - len(signature.defaults)
    return given + signature.kw_defaults.count(None) + bool(signature.vararg)
