"""Equinox's `State`: a pytree of arrays, each of which a module's `StateIndex` stands for."""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import NUMERIC, constant, host_type
from jaxlint.engine.semantics import calls
from jaxlint.models.arrays.shapes import dtype_of
from jaxlint.models.registry import NODES, is_a, made, model
from jaxlint.models.tracing.pytrees import MAX_DEPTH
from jaxlint.values import UNKNOWN, Array, Const, Instance, Native, Seq, Value

INDEX, STATE = "equinox.nn.StateIndex", "equinox.nn.State"
NODES.update({INDEX: frozenset({"marker"}), STATE: frozenset()})


@model(INDEX)
def _index(call: Call) -> Value:
    marker = Const(f"state {call.frame.run.tick()}")
    return made(call, INDEX, marker=marker, init=call.arg(0, "init"))


@model(STATE)
def _state(call: Call) -> Instance:
    """Whatever number a state starts as, it is kept as an array."""
    state = made(call, STATE)
    for index in _indices(call.arg(0, "model"), 0):
        first = index.fields["init"]
        is_number = host_type(first) in NUMERIC
        state.fields[_marker(index)] = Array(False, dtype_of(first), ()) if is_number else first
    return state


@model("equinox.nn.make_with_state")
def _make_with_state(call: Call) -> Value:
    def make(arguments: Call) -> Value:
        module = calls.call(call.arg(0), arguments)
        return Seq("tuple", [module, _state(arguments.plain(module))])

    return Native(make)


@model(f"{STATE}.get")
def _get(call: Call) -> Value:
    state = call.arg(0)
    return (
        state.fields.get(_marker(call.arg(1)), UNKNOWN) if isinstance(state, Instance) else UNKNOWN
    )


@model(f"{STATE}.set")
def _set(call: Call) -> Value:
    state, marker = call.arg(0), _marker(call.arg(1))
    if not isinstance(state, Instance) or not marker:
        return UNKNOWN
    value = call.arg(2)
    return made(call, STATE, **state.fields | {marker: UNKNOWN if host_type(value) else value})


def _marker(index: Value) -> str:
    return str(constant(index.fields.get("marker"), "")) if isinstance(index, Instance) else ""


def _indices(value: Value, depth: int) -> Iterator[Instance]:
    if isinstance(value, Instance) and is_a(value, INDEX):
        yield value
    elif isinstance(value, (Instance, Seq)) and depth < MAX_DEPTH:
        for part in value.fields.values() if isinstance(value, Instance) else value.items:
            yield from _indices(part, depth + 1)
