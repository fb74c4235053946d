"""Calls that `jit` serves badly: with stale code, by compiling each time, or not at all."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import constant, likeness
from jaxlint.engine.core.state import Run
from jaxlint.events import Activation, Argument, BadArgument, BadWrap, Flaw, JitDisabled, Refusal
from jaxlint.models.python.decorators import Caching
from jaxlint.models.python.records import fields_of
from jaxlint.models.registry import NODES, model
from jaxlint.models.tracing.statics import hashing
from jaxlint.project.index.imports import is_test_file
from jaxlint.values import (
    UNKNOWN,
    Confidence,
    Const,
    Function,
    Host,
    Instance,
    Partial,
    Value,
    Wrap,
)

# Building a new jitted function this often at one place is a habit.
_HABIT = 3


class _History:
    def __init__(self) -> None:
        # Where jit was disabled for the rest of the process, if it is.
        self.disabled: JitDisabled | None = None
        # If a function that nothing calls did that: the call of it, with which the effect ends.
        self.within: Activation | None = None
        # The results of `disable_jit()` that no `with` has taken, which may be entered by hand.
        self.switches: set[object] = set()
        # By function, static object and static constants: the fields that were read in compiling.
        self.compiled: dict[tuple[Wrap, Instance, object], dict[str, Value | None]] = {}
        # By place and root: the jitted functions that were built there.
        self.built: dict[tuple[ast.AST, str], list[Wrap]] = {}
        # The functions that were given to `jit` again, which then finds their compiled code.
        self.reused: set[Value] = set()


def switch_off(frame: Frame, node: ast.AST) -> None:
    """Disable jit for the rest of the process. Behind a test, that is an option and no leftover."""
    run = frame.run
    if not run.context.fork:
        history = run.notes(_History)
        history.disabled = event = JitDisabled()
        history.within = run.stack[0] if run.stack and run.stack[0].call is None else None
        frame.emit(node, event)
        if history.within is not None:
            # It may be a helper for debugging, unless it goes on to call a jitted function.
            event.confidence = Confidence.GUARDED


def forget_builds(run: Run) -> None:
    """Each case of a test is a program of its own."""
    run.notes(_History).built.clear()


@model("os.environ.setdefault", "os.environ.__setitem__")
def _set_variable(call: Call) -> Value:
    value = str(constant(call.arg(1))).lower()
    if constant(call.arg(0)) == "JAX_DISABLE_JIT" and value in ("1", "true", "yes", "on"):
        switch_off(call.frame, call.node)
    return UNKNOWN


def switch_on(run: Run) -> None:
    history = run.notes(_History)
    event, history.disabled = history.disabled, None
    if event is not None:
        event.confidence = Confidence.GUARDED


def loose_switches(run: Run) -> set[object]:
    return run.notes(_History).switches


def is_off(run: Run) -> bool:
    """Whether jit may be disabled, by something other than a `with` block around this code."""
    history = run.notes(_History)
    if history.within is not None and not (run.stack and run.stack[0] is history.within):
        history.disabled = history.within = None
    return history.disabled is not None or bool(history.switches)


class Watch:
    """Watches one call of a jitted function, and compares it with the earlier ones."""

    def __init__(self, wrap: Wrap, call: Call, arguments: list[Argument]) -> None:
        self._wrap = wrap
        self._call = call
        run = call.frame.run
        self._outer_reads = run.reads
        static = [argument for argument in arguments if argument.static]
        if isinstance(wrap.inner, Partial) and wrap.inner.kind == "method":
            static.append(Argument("self", None, wrap.inner.args[0], None, True, False))
        self._objects = [
            a for a in static if isinstance(a.value, Instance) and hashing(a.value) == "identity"
        ]
        self._constants = tuple(a.value.value for a in static if isinstance(a.value, Const))
        if self._objects:
            run.reads = set()
        if run.context.trace is None:
            self._check_varying(static)
            self._check_rebuilt()
            event = run.notes(_History).disabled
            if event is not None and is_off(run) and not is_test_file(run.path):
                event.confidence = Confidence.OBSERVED

    def stop(self) -> None:
        run = self._call.frame.run
        if not self._objects or run.reads is None:
            return
        reads, run.reads = run.reads, self._outer_reads
        if run.reads is not None:
            run.reads |= reads
        for argument in self._objects:
            instance = argument.value
            assert isinstance(instance, Instance)
            used = {name: instance.fields.get(name) for owner, name in reads if owner is instance}
            used = {name: v for name, v in used.items() if not _gives_only_settings(v, reads)}
            compiled = run.notes(_History).compiled.setdefault(
                (self._wrap, instance, self._constants), used
            )
            for name in sorted(compiled):
                old = compiled[name]
                if old is not None and _differs(old, instance.fields.get(name)):
                    event = BadArgument(self._wrap, argument, Refusal.STALE, instance, "", name)
                    self._call.frame.emit(self._call.node, event)
                    break

    def _check_varying(self, static: list[Argument]) -> None:
        if not self._call.frame.run.context.repeated:
            return
        for argument in static:
            if isinstance(argument.value, (Const, Host)) and argument.value.varies:
                event = BadArgument(self._wrap, argument, Refusal.VARIES, argument.value)
                self._call.frame.emit(self._call.node, event)

    def _check_rebuilt(self) -> None:
        wrap, run = self._wrap, self._call.frame.run
        caller = run.stack[0].function.site.path if run.stack else wrap.site.path
        if (
            wrap.calls != 1
            or caller != wrap.site.path
            or is_test_file(caller)
            or not _is_fresh(wrap.inner)
            or run.notes(Caching).active
        ):
            return
        built = run.notes(_History).built.setdefault((wrap.site.node, run.premise), [])
        reused = run.notes(_History).reused
        if all(earlier.inner is not wrap.inner for earlier in built):
            built.append(wrap)
        elif wrap not in built:
            reused.add(wrap.inner)
        # One that is called again has paid for its compilation.
        once = [earlier for earlier in built if earlier.calls == 1 and earlier.inner not in reused]
        same_code = all(
            earlier.target and wrap.target and earlier.target.node is wrap.target.node
            for earlier in built
        )
        is_closure = wrap.target is not None and wrap.target.scope.parent is not None
        habit = len(once) >= 2 if run.context.repeated else is_closure and len(once) >= _HABIT
        if same_code and habit:
            Frame(run, run.modules[wrap.site.path].scope).emit(
                wrap.site.node, BadWrap(wrap, Flaw.REBUILT)
            )


def check_rebuilt_body(wrap: Wrap, call: Call) -> None:
    """Outside `jit`, a loop or a branch is compiled for each function that it is given."""
    run = call.frame.run
    inner = wrap.inner.inner if isinstance(wrap.inner, Wrap) else wrap.inner
    if not run.context.repeated or not _is_fresh(inner) or run.notes(Caching).active:
        return
    built = run.notes(_History).built.setdefault((wrap.site.node, run.premise), [])
    if all(earlier.inner is not wrap.inner for earlier in built):
        built.append(wrap)
    alike = [
        one for one in built if one.target and wrap.target and one.target.node is wrap.target.node
    ]
    caller = run.stack[0].function.site.path if run.stack else run.path
    # A function that nothing calls may well be meant for `jit`.
    given = run.stack[0].arguments.values() if run.premise and run.stack else ()
    is_a_program = all(isinstance(value, Const) for value in given)
    if len(alike) >= 2 and is_a_program and caller == wrap.site.path and not is_test_file(caller):
        call.frame.emit(wrap.site.node, BadWrap(wrap, Flaw.REBUILT))


def _gives_only_settings(value: Value | None, reads: set[tuple[Instance, str]]) -> bool:
    """Whether all that was read of a record is static, as a train state's `apply_fn` is."""
    record = value if isinstance(value, Instance) else value and likeness(value)
    if not isinstance(record, Instance):
        return False
    static = {name for name, field in fields_of(record.cls).items() if field.static}
    static |= NODES.get(getattr(record.cls, "name", ""), frozenset())
    names = {name for owner, name in reads if owner.cls is record.cls}
    return bool(names) and names <= static


def _differs(old: Value, new: Value | None) -> bool:
    if isinstance(old, Const) and isinstance(new, Const):
        return bool(old.value != new.value)
    return new is not None and old is not new


def _is_fresh(function: Value) -> bool:
    """Whether a callable is a new object to `jit` each time that its expression runs."""
    if isinstance(function, Partial):
        return function.kind != "method"
    return isinstance(function, (Function, Wrap))
