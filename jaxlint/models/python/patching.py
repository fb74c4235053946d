"""`unittest.mock` and its kin, which replace an attribute for a while."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant
from jaxlint.engine.core.state import Block, Run
from jaxlint.engine.semantics import objects
from jaxlint.engine.semantics.modules import import_module
from jaxlint.models.python.managers import Manager
from jaxlint.models.python.stdlib import forget_contents
from jaxlint.models.registry import ALIASES, model
from jaxlint.project.nodes import last_name
from jaxlint.values import UNKNOWN, Class, External, Module, Value

ALIASES["mock"] = "unittest.mock"


class Patcher(Manager):
    """Replaces attributes within a block or a decorated function, or from its `start` on."""

    __slots__ = ("_call", "_changes", "_target")

    def __init__(self, call: Call, target: Value, changes: dict[str, Value]) -> None:
        super().__init__(self._around)
        self._call, self._target, self._changes = call, target, changes

    def start(self, call: Call) -> Value:
        self._set(self._changes)
        return UNKNOWN

    def _around(self, run: Run, block: Block) -> None:
        frame, node = self._call.frame, self._call.node
        saved = {name: objects.get(frame, node, self._target, name) for name in self._changes}
        self._set(self._changes)
        block(UNKNOWN)
        self._set(saved)

    def _set(self, values: dict[str, Value]) -> None:
        for name, value in values.items():
            objects.set_attribute(self._call.frame, self._call.node, self._target, name, value)


@model("unittest.mock.patch")
def _patch(call: Call) -> Value:
    owner, _, name = str(constant(call.arg(0, "target"), "")).rpartition(".")
    return Patcher(call, _imported(call, owner), {name: call.arg(1, "new")})


@model("unittest.mock.patch.object")
def _patch_object(call: Call) -> Value:
    name = str(constant(call.arg(1, "attribute"), ""))
    return Patcher(call, call.arg(0, "target"), {name: call.arg(2, "new")})


@model("unittest.mock.patch.multiple")
def _patch_multiple(call: Call) -> Value:
    dotted = constant(call.arg(0))
    target = _imported(call, dotted) if isinstance(dotted, str) else call.arg(0)
    return Patcher(call, target, call.kwargs)


@model("unittest.mock.patch.dict")
def _patch_dict(call: Call) -> Value:
    forget_contents(call.frame, call.arg(0, "in_dict"))
    return UNKNOWN


def by_fixture(call: Call) -> None:
    """pytest's `monkeypatch.setattr` and `mocker.patch`, whose receivers a test is given."""
    function = call.node.func if isinstance(call.node, ast.Call) else None
    if not isinstance(function, ast.Attribute):
        return
    is_object = function.attr == "object" and last_name(function.value) == "patch"
    if is_object or function.attr in ("setattr", "patch"):
        first = call.arg(0)
        by_object = isinstance(first, (Module, Class, External))
        if by_object or isinstance(constant(first), str):
            patcher = _patch_object(call) if by_object else _patch(call)
            assert isinstance(patcher, Patcher)
            patcher.start(call)


def _imported(call: Call, dotted: str) -> Value:
    first, *rest = dotted.split(".")
    if not first.isidentifier():
        return UNKNOWN
    value = import_module(call.frame.run, call.frame.scope.module.path, first, 0)
    for name in rest:
        value = objects.get(call.frame, call.node, value, name)
    return value
