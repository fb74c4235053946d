"""The state of one analysis, and the interface through which it asks about outside code."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, NamedTuple, Protocol, TypeVar

from jaxlint.config import Version
from jaxlint.events import Activation, Escaped, Event, Facts, NeededConcrete, Use
from jaxlint.project.project import Project
from jaxlint.values import (
    UNKNOWN,
    Array,
    Class,
    Confidence,
    Dict,
    External,
    Function,
    Imported,
    Indexable,
    Instance,
    Module,
    Origin,
    Scope,
    Seq,
    Site,
    Trace,
    Tracer,
    Value,
    Wrap,
)

# Imported modules are evaluated on demand with the clock turned back, since their objects are
# older than anything that the analysed module does.
EPOCH = 1 << 30
# Behind more undecided tests than this, code is too unlikely to run for a fault there to count.
MAX_HEDGES = 3
# Calls that may lead to a transform are followed this much beyond an allowance.
MAX_INDIRECT = 8
ASIDE_CALLS = 6


# The body of a `with`, given the value that `as` binds.
Block = Callable[[Value], None]


class OutOfBudget(Exception):
    """The current root has used all its steps."""


class Lead(IntEnum):
    """What a function's text promises, were it run outside any trace."""

    NONE = 0
    # It calls a function that is already transformed, and so may show what arguments that gets.
    CALLER = 1
    DIRECT = 2


class Library(Protocol):
    """What the engine does not know: arrays, builtins, transforms and other libraries."""

    def owns(self, module: str) -> bool:
        """Whether a module is modelled, so that a copy in the project is not to be read."""

    def lookup(self, run: Run, name: str) -> Value:
        """The value of a dotted name outside the project."""

    def member(self, base: External, name: str) -> External | None:
        """A modelled method of an outside class."""

    def exported(self, module: str, name: str) -> Value | None:
        """The modelled function that a private module, dotted or by its path, defines."""

    def replacement(self, function: Function) -> Value | None:
        """The model that stands in for a function of the project, if there is one."""

    def call(self, callee: Value, call: Call) -> Value:
        """Call an `External` or a `Wrap`."""

    def unfollowed(self, call: Call) -> None:
        """Learn of a call whose callee is unknown."""

    def attribute(self, frame: Frame, node: ast.AST, value: Value, name: str) -> Value:
        """An attribute of an array, a builtin container or a scalar."""

    def subscript(
        self, frame: Frame, node: ast.AST, value: Array | Tracer | Indexable, index: Value
    ) -> Value:
        """Index an array."""

    def store(
        self, frame: Frame, node: ast.Subscript, target: Array | Tracer, index: Value, value: Value
    ) -> None:
        """Assign to an item of an array."""

    def operate(self, frame: Frame, node: ast.AST, op: ast.AST, operands: list[Value]) -> Value:
        """Apply an operator, at least one of whose operands is an array."""

    def manage(self, frame: Frame, node: ast.expr, manager: Value, block: Block) -> None:
        """Run a `with` block, once, under a context manager."""

    def subclassed(self, frame: Frame, cls: Class) -> None:
        """Let a new class's outside bases shape it."""

    def annotated(self, run: Run, scope: Scope, annotation: ast.expr | None) -> Value:
        """A stand-in for any value that fits an annotation."""

    def specimen(self, run: Run, cls: Class) -> Instance:
        """A stand-in for any instance of a class."""

    def assume_call(self, frame: Frame, wrap: Wrap) -> None:
        """Call a transformed function that nothing calls."""

    def ancestors(self, exception: str) -> frozenset[str]:
        """The names by which an exception can be caught."""


class Context(NamedTuple):
    """What holds at a point of the program, beyond its variables."""

    trace: Trace | None = None
    # Whether every JAX operation is recorded, even on concrete inputs.
    staging: bool = False
    jit_disabled: bool = False
    # How sure it is that this point is reached.
    doubt: Confidence = Confidence.OBSERVED
    # The parameters on which undecided tests on the way here depended.
    guards: frozenset[Origin] = frozenset()
    # The exceptions that an enclosing `try` swallows.
    catching: frozenset[str] = frozenset()
    # How many tests that could not be decided lie on the way here.
    hedges: int = 0
    # When the innermost undecided branch began: a write to an older object may not happen.
    fork: int = 0
    # Whether this point is inside a loop of many steps.
    repeated: bool = False


class Run:
    """The analysis of one module."""

    def __init__(
        self,
        project: Project,
        library: Library,
        jax_version: Version | None,
        facts: Facts | None,
    ) -> None:
        self.project = project
        self.library = library
        self.jax_version = jax_version
        self.facts = facts
        self.context = Context()
        self.modules: dict[str, Module] = {}
        # What the library has said of each module's members.
        self.members: dict[tuple[Value, str], Value | None] = {}
        self.events: list[Event] = []
        self.stack: list[Activation] = []
        self.active: dict[ast.AST, int] = {}
        self.clock = EPOCH
        # When the module's top level was last at rest: older objects may be reached from globals.
        self.settled = EPOCH
        self.steps = 0
        # How many more calls outside any trace are followed for their values alone.
        self.allowance = 0
        # How many more calls inside a trace are followed behind tests that cannot be decided.
        self.hedged_calls = 0
        # How many more calls are followed to evaluate imported modules and stand-ins.
        self.spare_calls = 20
        self.lead: Callable[[Function], Lead] = lambda function: Lead.NONE
        self.premise = ""
        # Above zero while an imported module's top level runs; its own analysis reports on that.
        self.muted = 0
        # Counts the exceptions that an enclosing `try` has swallowed.
        self.caught = 0
        # The branch in which one of them was last certain to be raised.
        self.surely_caught: int | None = None
        # Counts writes to objects, and tells the birth of the oldest one that a call wrote to.
        self.writes = 0
        self.oldest_write = EPOCH
        # Whether a tracer has got out of its trace.
        self.leaked = False
        self.memo: dict[object, Value] = {}
        self.summaries: dict[object, tuple[Value, list[Tracer]]] = {}
        # The transformed functions that this module made, each with the context that made it.
        self.wraps: list[tuple[Wrap, Context]] = []
        self.entered: dict[ast.AST, Function] = {}
        self.unfollowed: set[Site] = set()
        # The fields read while a model is watching.
        self.reads: set[tuple[Instance, str]] | None = None
        # The `with` block to run at the next `yield`, by the depth of the stack at that `yield`.
        self.blocks: dict[int, Block] = {}
        # State that models keep, each under a key of its own.
        self.notes: dict[object, Any] = {}

    def close(self) -> None:
        """Break the large cycles, so that the values are freed without the collector."""
        for module in self.modules.values():
            for value in module.scope.vars.values():
                if type(value) is Class:
                    value.attributes, value.mro, value.traits = {}, [], {}
            module.scope.vars.clear()
            module.done.clear()
        vars(self).clear()

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    @contextmanager
    def aside(self, clock: int, steps: int) -> Iterator[None]:
        """Run something as at an earlier time: outside any trace, unreported, on a budget."""
        saved = self.context, self.clock, self.steps, self.stack, self.oldest_write, self.allowance
        self.context, self.clock, self.steps, self.stack = Context(), clock, steps, []
        granted = self.allowance = max(min(self.spare_calls, ASIDE_CALLS), 2 - MAX_INDIRECT)
        self.muted += 1
        try:
            yield
        except OutOfBudget:
            pass
        finally:
            self.muted -= 1
            self.context, self.clock, self.steps, self.stack, self.oldest_write = saved[:5]
            self.spare_calls -= granted - self.allowance
            self.allowance = saved[5]

    def doubt(self, confidence: Confidence, guards: frozenset[Origin] = frozenset()) -> None:
        """Enter code that may not run."""
        trace, staging, disabled, doubt, known, catching, hedges, _, repeated = self.context
        hedges += confidence <= Confidence.MAYBE
        doubt = Confidence.GUARDED if hedges > MAX_HEDGES else min(doubt, confidence)
        self.clock += 1
        self.context = Context._make(
            (
                trace,
                staging,
                disabled,
                doubt,
                known | guards if guards else known,
                catching,
                hedges,
                self.clock,
                repeated,
            )
        )


Node = TypeVar("Node", bound=ast.AST)
Evaluator = Callable[["Frame", Node], Value]
# Returns whether control goes on to the next statement.
Executor = Callable[["Frame", Node], bool]
_EVALUATORS: dict[type, Evaluator[Any]] = defaultdict(lambda: lambda frame, node: UNKNOWN)
_EXECUTORS: dict[type, Executor[Any]] = {}


def evaluates(*kinds: type) -> Callable[[Evaluator[Node]], Evaluator[Node]]:
    def register(handler: Evaluator[Node]) -> Evaluator[Node]:
        _EVALUATORS.update(dict.fromkeys(kinds, handler))
        return handler

    return register


def executes(*kinds: type) -> Callable[[Executor[Node]], Executor[Node]]:
    def register(handler: Executor[Node]) -> Executor[Node]:
        _EXECUTORS.update(dict.fromkeys(kinds, handler))
        return handler

    return register


class Frame:
    """One running function body, class body or module."""

    __slots__ = ("breaks", "continues", "function", "owner", "result", "run", "scope", "yields")

    def __init__(self, run: Run, scope: Scope, function: Function | None = None) -> None:
        self.run = run
        self.scope = scope
        self.function = function
        # The class whose body this is.
        self.owner: Class | None = None
        self.result: Value | None = None
        self.yields: Seq | None = None
        # The variables at each `break` and `continue` of the innermost loop.
        self.breaks: list[dict[str, Value]] = []
        self.continues: list[dict[str, Value]] = []

    def eval(self, node: ast.AST) -> Value:
        # Half of all expressions are local names, which are spared the call of a handler.
        value = self.scope.vars.get(node.id) if type(node) is ast.Name else None
        if value is None or type(value) is Imported:
            value = _EVALUATORS[type(node)](self, node)
        if self.run.facts is not None:
            self.run.facts.record(node, value, self.run.context.trace)
        return value

    def execute(self, body: Iterable[ast.stmt]) -> bool:
        """Run a block, and tell whether control can reach its end."""
        run = self.run
        for statement in body:
            run.steps -= 1
            if run.steps < 0:
                raise OutOfBudget
            handler = _EXECUTORS.get(type(statement))
            if handler is not None and not handler(self, statement):
                return False
        return True

    def site(self, node: ast.AST) -> Site:
        return Site(self.scope.module.path, node)

    def seq(self, type: str, items: list[Value], rest: Value | None = None) -> Seq:
        return Seq(type, items, rest, self.run.clock)

    def dict(self, entries: dict[Any, Value], rest: Value | None = None) -> Dict:
        return Dict(entries, rest, self.run.clock)

    def emit(self, node: ast.AST, event: Event, tracer: Tracer | None = None) -> None:
        """Record an event at a node, unless the program catches its exception."""
        run, context = self.run, self.run.context
        if event.raises and not context.catching.isdisjoint(run.library.ancestors(event.raises)):
            run.caught += 1
            if event.confidence >= Confidence.ASSUMED:
                run.surely_caught = context.fork
            return
        event.site = self.site(node)
        event.stack = tuple(run.stack)
        event.trace = context.trace
        event.premise = run.premise
        twice_unsure = max(event.confidence, context.doubt) <= Confidence.MAYBE
        event.confidence = (
            Confidence.GUARDED if twice_unsure else min(event.confidence, context.doubt)
        )
        if tracer is not None and not context.guards.isdisjoint(tracer.sources):
            event.confidence = Confidence.GUARDED
        if not run.muted:
            run.events.append(event)

    def need(
        self,
        node: ast.AST,
        tracer: Tracer,
        use: Use,
        operand: ast.AST | None,
        raises: str,
        callee: str = "",
        parameter: str = "",
    ) -> None:
        """Record that a tracer stands where a concrete value must."""
        if tracer.trace.finished:
            self.use_leaked(node, tracer, raises)
        else:
            self.emit(node, NeededConcrete(tracer, use, operand, raises, callee, parameter), tracer)

    def use_leaked(
        self, node: ast.AST, tracer: Tracer, raises: str = "UnexpectedTracerError"
    ) -> None:
        """Record the use of a tracer whose trace has ended, if it is known how it got out."""
        store = tracer.trace.escapes.get(tracer)
        if store is not None:
            event = Escaped(tracer, store, raises)
            event.confidence = min(store.confidence, tracer.confidence)
            self.emit(node, event)


class Call:
    """A call's arguments. `rest` and `more` stand for unknown `*` and `**` arguments."""

    __slots__ = ("args", "frame", "kwargs", "more", "name", "node", "rest")

    def __init__(
        self,
        frame: Frame,
        node: ast.AST,
        args: list[Value],
        kwargs: dict[str, Value] | None = None,
        rest: Value | None = None,
        more: Value | None = None,
    ) -> None:
        self.frame = frame
        self.node = node
        self.args = args
        self.kwargs = kwargs or {}
        self.rest = rest
        self.more = more
        # The callee's dotted name, when it is outside the project.
        self.name = ""

    @property
    def open(self) -> bool:
        return self.rest is not None or self.more is not None

    @property
    def values(self) -> list[Value]:
        hidden = [] if self.rest is None else [self.rest]
        return [*self.args, *self.kwargs.values(), *hidden]

    def get(self, position: int | None, name: str = "") -> Value | None:
        """An argument by position or by name; unknown if a `*` or `**` may hide it."""
        if position is not None and position < len(self.args):
            return self.args[position]
        if name in self.kwargs:
            return self.kwargs[name]
        hidden = (position is not None and self.rest is not None) or self.more is not None
        return UNKNOWN if hidden else None

    def arg(self, position: int | None, name: str = "") -> Value:
        return self.get(position, name) or UNKNOWN

    def operand(self, position: int | None, name: str = "") -> ast.expr | None:
        """The expression of an argument, if the call spells it out."""
        if not isinstance(self.node, ast.Call):
            return None
        written = self.node.args
        if position is None or position >= len(self.args):
            return next((k.value for k in self.node.keywords if k.arg == name), None)
        if any(isinstance(argument, ast.Starred) for argument in written):
            return None
        # A bound method or a partial has leading arguments that the call does not show.
        index = position - (len(self.args) - len(written))
        if 0 <= index < len(written):
            return written[index]
        method = self.node.func
        return method.value if index == -1 and isinstance(method, ast.Attribute) else None

    def with_args(self, args: list[Value]) -> Call:
        """The same call with other positional arguments."""
        return Call(self.frame, self.node, args, self.kwargs, self.rest, self.more)

    def plain(self, *args: Value) -> Call:
        """A call made from the same place, with these arguments alone."""
        return Call(self.frame, self.node, list(args))
