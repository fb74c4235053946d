"""Paramax: wrappers that stand for a parameter until `unwrap` computes it."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import join
from jaxlint.engine.semantics import calls, objects
from jaxlint.models.registry import ALIASES, BASES, MODULES, NODES, is_a, load, made, model
from jaxlint.values import UNKNOWN, Class, Instance, Seq, Value

_WRAPPER, _FUNCTION = "paramax.AbstractUnwrappable", "paramax.Parameterize"
_MAX_DEPTH = 12

load("equinox")
MODULES.add("paramax")
ALIASES["paramax.wrappers"] = "paramax"
BASES[_WRAPPER] = BASES["equinox.Module"]
NODES[_FUNCTION] = frozenset()


@model(_FUNCTION)
def _parameterize(call: Call) -> Value:
    if call.open:
        return UNKNOWN
    args, kwargs = Seq("tuple", call.args[1:]), call.frame.dict(dict(call.kwargs))
    return made(call, _FUNCTION, fn=call.arg(0), args=args, kwargs=kwargs)


@model("paramax.non_trainable", "paramax.NonTrainable")
def _frozen(call: Call) -> Value:
    return join(UNKNOWN, call.arg(0))


@model("paramax.unwrap")
def _unwrap(call: Call) -> Value:
    return _unwrapped(call, call.arg(0), 0)


def _unwrapped(call: Call, value: Value, depth: int) -> Value:
    if not isinstance(value, (Seq, Instance)):
        return value
    if depth > _MAX_DEPTH:
        return UNKNOWN
    if isinstance(value, Seq):
        items = [_unwrapped(call, item, depth + 1) for item in value.items]
        rest = value.rest and _unwrapped(call, value.rest, depth + 1)
        is_same = items == value.items and rest is value.rest
        return value if is_same else call.frame.seq(value.type, items, rest)
    fields = {name: _unwrapped(call, field, depth + 1) for name, field in value.fields.items()}
    if is_a(value, _FUNCTION):
        args, kwargs = (
            getattr(fields["args"], "items", []),
            getattr(fields["kwargs"], "entries", {}),
        )
        return calls.call(fields["fn"], Call(call.frame, call.node, args, kwargs))
    twin = value if fields == value.fields else value.with_fields(fields, call.frame.run.clock)
    if isinstance(twin.cls, Class) and is_a(twin, _WRAPPER):
        return objects.special(call.frame, call.node, twin, "unwrap")
    return twin
