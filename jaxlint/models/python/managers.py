"""Context managers that change what a fault means: ways out of a trace, and expected errors."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from jaxlint.engine.core import generators
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import constant, options
from jaxlint.engine.core.state import Block, Run
from jaxlint.engine.semantics import calls, objects
from jaxlint.engine.semantics.handlers import exception_names
from jaxlint.models.registry import made, model
from jaxlint.project.nodes import last_name
from jaxlint.values import UNKNOWN, Function, Instance, Native, Partial, Value, Wrap

_EVERYTHING = frozenset({"Exception"})


class Manager(Native):
    """Runs a `with` block, or a function that it decorates, by way of `around`."""

    __slots__ = ("around",)

    def __init__(self, around: Callable[[Run, Block], None]) -> None:
        super().__init__(self._decorate)
        self.around = around

    def _decorate(self, decoration: Call) -> Value:
        def within(call: Call) -> Value:
            results: list[Value] = []
            self.around(
                call.frame.run, lambda _: results.append(calls.call(decoration.arg(0), call))
            )
            return results[0]

        return Native(within)


def changing(**changes: Any) -> Manager:
    """A manager that changes fields of the context."""

    def around(run: Run, block: Block) -> None:
        before = run.context
        changed = before._replace(**changes)
        run.context = changed._replace(catching=changed.catching | before.catching)
        block(UNKNOWN)
        run.context = before

    return Manager(around)


class _Expecting(Manager):
    __slots__ = ()


def expecting() -> Manager:
    """A manager that is glad of any exception."""
    return _Expecting(changing(catching=_EVERYTHING).around)


@model("contextlib.nullcontext")
def _no_manager(call: Call) -> Value:
    return Manager(lambda run, block: block(call.arg(0, "enter_result")))


def manage(frame: Frame, node: ast.expr, manager: Value, block: Block) -> None:
    if _expects_exception(node):
        manager = expecting()
    # Where a case decides whether an exception is expected, this may be such a case.
    manager = next((one for one in options(manager) if type(one) is _Expecting), manager)
    if isinstance(manager, Manager):
        manager.around(frame.run, block)
    else:
        block(UNKNOWN)


def expect_exception(call: Call) -> None:
    """`assertRaises(Error, f, x)` calls `f`, and is glad if it fails."""
    if not _expects_exception(call.node):
        return
    run = call.frame.run
    for position, value in enumerate(call.args):
        if isinstance(value, (Function, Wrap, Partial)):
            before, caught = run.context, run.caught
            run.context = before._replace(catching=_EVERYTHING)
            calls.call(value, call.with_args(call.args[position + 1 :]))
            run.context, run.caught, run.thrown = before, caught, None
            return


def _expects_exception(node: ast.AST) -> bool:
    name = last_name(getattr(node, "func", None))
    return name == "raises" or name.startswith(("assertRaises", "assert_raises"))


@model("contextlib.suppress")
def _suppress(call: Call) -> Value:
    return changing(catching=frozenset().union(*(exception_names(value) for value in call.args)))


@model("contextlib.contextmanager")
def _generator_manager(decoration: Call) -> Value:
    def start(call: Call) -> Value:
        return Manager(lambda run, block: _around_yield(decoration.arg(0), call, block))

    return Native(start)


def _around_yield(generator: Value, call: Call, block: Block) -> None:
    """Run a block where a generator yields. Doubts within the generator are not the block's."""
    run = call.frame.run
    before, stack, ran = run.context, run.stack[:], False

    def resume(value: Value) -> None:
        nonlocal ran
        ran, inner, inner_stack = True, run.context, run.stack
        run.stack = stack
        run.context = before._replace(
            staging=inner.staging, jit_disabled=inner.jit_disabled, catching=inner.catching
        )
        try:
            block(value)
        finally:
            run.context, run.stack = inner, inner_stack

    run.blocks[len(stack) + 1] = resume
    try:
        generators.advance(run, calls.call(generator, call))
    finally:
        run.blocks.pop(len(stack) + 1, None)
    if not ran:
        resume(UNKNOWN)


@model("contextlib.ExitStack")
def _exit_stack(call: Call) -> Value:
    return made(call, call.name)


@model("contextlib.ExitStack.__enter__")
def _enter_stack(call: Call) -> Value:
    return call.arg(0)


@model("contextlib.ExitStack.enter_context")
def _enter_context(call: Call) -> Value:
    """The manager's context holds from here to the end of the stack's block."""
    run, inside = call.frame.run, []
    if isinstance(manager := call.arg(1), Instance):
        # What it will swallow cannot be told before the block has run.
        leaving = objects.class_attribute(call.frame, manager.cls, "__exit__")
        if isinstance(leaving, Function) and any(
            isinstance(node, ast.Return) and getattr(node.value, "value", node.value)
            for node in ast.walk(leaving.code)
        ):
            run.context = run.context._replace(catching=_EVERYTHING)
        return objects.special(call.frame, call.node, manager, "__enter__")
    manage(
        call.frame,
        call.operand(1) or ast.Constant(None),
        call.arg(1),
        lambda _: inside.append(run.context),
    )
    run.context = inside[0]
    return UNKNOWN


@model("chex.fake_jit", "chex.fake_pmap_and_jit")
def _fake_jit(call: Call) -> Value:
    flag = (
        call.get(0, "enable_patching")
        if call.word == "fake_jit"
        else call.get(1, "enable_jit_patching")
    )
    return changing(jit_disabled=bool(constant(flag, True)))
