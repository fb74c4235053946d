"""The interface through which the engine asks about code outside the project."""

from __future__ import annotations

import ast
from typing import Protocol

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.state import Block, Run
from jaxlint.project.index.imports import Symbol
from jaxlint.values import (
    Array,
    Class,
    External,
    Function,
    Indexable,
    Instance,
    Module,
    Scope,
    Tracer,
    Union,
    Unknown,
    Value,
)


class Library(Protocol):
    """What the engine does not know: arrays, builtins, transforms and other libraries."""

    def owns(self, module: str) -> bool:
        """Whether a module is modelled, so that a copy in the project is not to be read."""

    def lookup(self, run: Run, name: str) -> Value:
        """The value of a dotted name outside the project."""

    def exception(self, name: str) -> External:
        """The class of an exception that an event names."""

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

    def parameter(self, run: Run, function: Function, name: str, given: Unknown) -> Value:
        """What its annotation makes of an unknown argument, or under "return" of a result."""

    def synthetic_instance(self, run: Run, cls: Class) -> Instance:
        """A stand-in for any instance of a class."""

    def eager_arm(self, frame: Frame, node: ast.If | ast.IfExp) -> bool | None:
        """For a test that chooses between traceable and eager code, the eager outcome."""

    def back_end(self, run: Run, choice: Union) -> Module | None:
        """Of a choice between the project's modules, the only one that imports JAX."""

    def is_for_the_host(self, run: Run, path: str) -> bool:
        """Whether a file's classes are written for a compiler that takes no tracer."""

    def is_jax_code(self, run: Run, cls: Symbol, method: str) -> bool:
        """Whether a method computes with JAX, and so may be meant for tracers."""
