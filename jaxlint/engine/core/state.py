"""The state of one analysis."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from jaxlint.config import Version
from jaxlint.events import Activation, Event, Facts, MayReach
from jaxlint.project.consulted import body_of
from jaxlint.project.index.foreign import Effects
from jaxlint.project.index.hierarchy import Dispatch
from jaxlint.project.index.index import Index
from jaxlint.project.nodes import assigned_names
from jaxlint.values import (
    Class,
    Confidence,
    Function,
    Instance,
    Module,
    Mutable,
    Origin,
    Site,
    Trace,
    Traits,
    Value,
    Wrap,
)

if TYPE_CHECKING:
    from jaxlint.engine.core.library import Library

# Imported modules are evaluated on demand with the clock turned back, since their objects are
# older than anything that the analysed module does.
EPOCH = 1 << 30
# Behind more undecided tests than this, code is too unlikely to run for a fault there to count.
MAX_UNDECIDED = 3
_MAX_FLAGS = 64


# The body of a `with`, given the value that `as` binds.
Block = Callable[[Value], None]
Notes = TypeVar("Notes")


class OutOfBudget(Exception):
    """The current root has used all its steps."""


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
    undecided: int = 0
    # When the innermost undecided branch began: a write to an older object may not happen.
    fork: int = 0
    # Whether this point is inside a loop of many steps.
    repeated: bool = False


class Thrown(NamedTuple):
    """An exception that is sure to be raised, in the branch that began at `fork`."""

    names: frozenset[str]
    fork: int


def _bodies_of(functions: Iterable[Function]) -> set[str]:
    """As `consulted` spells them. A nested function is a part of the body around it."""
    return {
        body_of(f"{one.owner.node.name}.{one.name}" if one.owner else one.name)
        for one in set(functions)
        if one.scope.parent is None
    }


class Run:
    """The analysis of one module."""

    def __init__(
        self,
        index: Index,
        path: str,
        library: Library,
        jax_version: Version | None,
        facts: Facts | None,
    ) -> None:
        self.index = index
        self.project = index.graph.project
        # The module that is being analysed.
        self.path = path
        self.library = library
        self.jax_version = jax_version
        self.facts = facts
        self.effects = Effects()
        # The names that other modules patch and that have not been evaluated yet, by path.
        self.patches: dict[str, list[str]] = {}
        self.context = Context()
        self.modules: dict[str, Module] = {}
        # The functions whose bodies have been run or read; and those that were while muted, on
        # which objects that outlast a root may rest.
        self.opened: list[Function] = []
        self._opened_muted: list[Function] = []
        # The same for whole classes, as `consulted` spells that.
        self.searched: set[str] = set()
        # What the library has said of each module's members.
        self.members: dict[tuple[Value, str], Value | None] = {}
        self.events: list[Event] = []
        self.stack: list[Activation] = []
        self.active: dict[ast.AST, int] = {}
        self.clock = EPOCH
        # When the module's top level was last at rest: older objects may be reached from globals.
        self.settled = EPOCH
        self.steps = 0
        self.premise = ""
        # Nothing that the present root goes on to find is surer than this.
        self.ceiling = Confidence.OBSERVED
        # Above zero while an imported module's top level runs; its own analysis reports on that.
        self.muted = 0
        # Counts the exceptions that an enclosing `try` has swallowed.
        self.caught = 0
        # The one that is on its way to its handler.
        self.thrown: Thrown | None = None
        # The object of each write so far, and the birth of the oldest one that a call wrote to.
        self.written: list[Mutable] = []
        self.oldest_write = EPOCH
        # Whether a tracer has got out of its trace.
        self.leaked = False
        # Whether some variable holds an array that has been donated.
        self.has_donated = False
        # Whether the present root has values whose shapes and dtypes may be off, as annotations
        # gave them; or their structure too, as a like call or an unseen decorator did.
        self.types_unsure = self.structure_unsure = False
        # Whether the events of some generator have been set aside.
        self.has_generators = False
        # What is remembered of calls. `generation` counts the times that it was all forgotten.
        self.memo: dict[object, Any] = {}
        self.summaries: dict[object, Any] = {}
        self.recordings: dict[object, Any] = {}
        self.generation = 0
        # The scalars that have been assigned within old objects, and a number for each such state.
        self.flags: dict[tuple[Mutable, str], object] = {}
        self._states: dict[object, int] = {}
        self.state = 0
        # The globals that were looked for and not found.
        self.missed: set[str] = set()
        self.costs: dict[ast.AST, Any] = {}
        # Containers of modules that have been written to, and each time that one was named.
        self.changing: set[Value] = set()
        self.changing_reads: list[Value] = []
        # Objects that each stand for many, as for all that a loop made. A write may be to another.
        self.plural: set[Value] = set()
        # Counts the traces that have begun.
        self.traces = 0
        # The transformed functions that this module made, each with the context that made it.
        self.wraps: list[tuple[Wrap, Context]] = []
        self.entered: dict[ast.AST, Function] = {}
        # The functions that have run under a trace.
        self.traced: dict[ast.AST, Function] = {}
        # Those among them in which a fault would have been an error.
        self.surely_traced: set[ast.AST] = set()
        # Calls that took a tracer and were not followed, with the reason.
        self.unfollowed: dict[Site, str] = {}
        # Each with the first call that may reach it, as an event whose `value` is its tracer.
        self.dispatches: dict[Dispatch, MayReach] = {}
        # The fields read while a model is watching.
        self.reads: set[tuple[Instance, str]] | None = None
        # The `with` block to run at the next `yield`, by the depth of the stack at that `yield`.
        self.blocks: dict[int, Block] = {}
        # Counts the uses of `notes`.
        self.consulted = 0
        self._notes: dict[type, object] = {}

    def notes(self, kind: type[Notes]) -> Notes:
        """What a model remembers during this analysis: the one instance of a class of its own."""
        self.consulted += 1
        return self.cached(kind)

    def cached(self, kind: type[Notes]) -> Notes:
        """The same, for what only saves work, so that no call's result depends on it."""
        if kind not in self._notes:
            self._notes[kind] = kind()
        return cast(Notes, self._notes[kind])

    def renew(self, *kinds: type) -> None:
        """Drop what is cached under these classes."""
        for kind in kinds:
            self._notes.pop(kind, None)

    def log_names(self) -> None:
        """Tell the project what has been used of the modules."""
        consult = self.project.consult
        for module in self.modules.values():
            names = [getattr(done, "name", done) for done in module.done]
            consult(name for name in names if isinstance(name, str))
            for statement in names:
                if isinstance(statement, (ast.Assign, ast.AnnAssign)):
                    consult(assigned_names(statement))
        consult(self.take_bodies() | _bodies_of(self._opened_muted))

    def take_bodies(self) -> set[str]:
        """Those that have been run or read, unmuted, since this was last asked."""
        bodies = _bodies_of(self.opened) | self.searched
        self.opened.clear()
        self.searched.clear()
        return bodies

    def close(self) -> None:
        """Break the large cycles, so that the values are freed without the collector."""
        for module in self.modules.values():
            for value in module.scope.vars.values():
                if type(value) is Class:
                    value.attributes, value.mro, value.traits = {}, [], Traits()
            module.scope.vars.clear()
            module.done.clear()
        self.opened.clear()
        vars(self).clear()

    def throw(self, names: frozenset[str], fork: int | None = None) -> bool:
        """Abandon the present branch up to the handler of an exception, if there is one."""
        if self.context.catching.isdisjoint(names):
            return False
        self.caught += 1
        fork = self.context.fork if fork is None else fork
        if self.thrown is None or self.thrown.fork != fork:
            self.thrown = Thrown(names, fork)
        return True

    def forget(self) -> None:
        """Something that any function may read has changed, so no earlier result holds."""
        self.summaries.clear()
        self.recordings.clear()
        self.flags.clear()
        self.generation += 1

    def read_changing(self, container: Value) -> None:
        """The calls under way now depend on more than their arguments."""
        self.changing_reads.append(container)
        self.oldest_write = 0

    def set_flag(self, holder: Mutable, name: str, sort: object) -> None:
        """A switch is soon set back, so what was remembered under its other values is kept."""
        if (holder, name) not in self.flags and len(self.flags) >= _MAX_FLAGS:
            self.forget()
            return
        self.flags[holder, name] = sort
        self.state = self._states.setdefault(
            (self.generation, *self.flags.values()), len(self._states) + 1
        )

    def lower_ceiling(self) -> None:
        """The rest of this root may well not run, so what it finds is a warning."""
        self.ceiling = Confidence.LATENT

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    @contextmanager
    def muted_evaluation(self, clock: int, steps: int) -> Iterator[None]:
        """Run something as at an earlier time: outside any trace, unreported, on a budget."""
        saved = self.context, self.clock, self.steps, self.stack, self.oldest_write
        self.context, self.clock, self.steps, self.stack = Context(), clock, steps, []
        thrown, self.thrown = self.thrown, None
        self.muted += 1
        opened = len(self.opened)
        try:
            yield
        except OutOfBudget:
            pass
        finally:
            self.muted -= 1
            self._opened_muted += self.opened[opened:]
            del self.opened[opened:]
            self.thrown = thrown
            self.context, self.clock, self.steps, self.stack, self.oldest_write = saved

    def doubt(self, confidence: Confidence, guards: frozenset[Origin] = frozenset()) -> None:
        """Enter code that may not run."""
        trace, staging, disabled, doubt, known, catching, undecided, _, repeated = self.context
        undecided += confidence <= Confidence.MAYBE
        if undecided > MAX_UNDECIDED:
            doubt = Confidence.GUARDED
        elif confidence < doubt:
            doubt = confidence
        self.clock += 1
        # The constructor of a named tuple is slow.
        self.context = tuple.__new__(
            Context,
            (
                trace,
                staging,
                disabled,
                doubt,
                known | guards if guards else known,
                catching,
                undecided,
                self.clock,
                repeated,
            ),
        )
