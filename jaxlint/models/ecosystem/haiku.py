"""Haiku: `transform` turns a function into a pair that calls it."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import tracers_in
from jaxlint.engine.semantics import calls
from jaxlint.models.registry import BASES, MODELS, MODULES, made, model, under
from jaxlint.models.tracing.layers import forward
from jaxlint.values import UNKNOWN, Class, Instance, Native, Seq, Value

PAIR = "haiku.Transformed"
MODULES.add("haiku")


class _Applying:
    """The leading arguments of the running `init` or `apply`, by the function that reads each."""

    def __init__(self) -> None:
        self.given: dict[str, Value] = {}


def _subclass(frame: Frame, cls: Class) -> None:
    cls.traits.managed = cls.traits.traced_call = True


BASES["haiku.Module"] = _subclass


def _pair(call: Call, function: Value, leading: int, stateful: bool) -> Value:
    """`leading` counts the arguments of `apply` that the function does not get."""

    def entry(skipped: int, returns: bool) -> Native:
        def run(inner: Call) -> Value:
            if len(inner.args) < skipped:
                return UNKNOWN
            applying = inner.frame.run.notes(_Applying)
            readers = ("get_parameter", *["get_state"] * stateful) if returns else ()
            outer = applying.given
            applying.given = dict(
                zip((*readers, "next_rng_key"), inner.args[:skipped], strict=False)
            )
            try:
                result = calls.call(function, inner.with_args(inner.args[skipped:]))
            finally:
                applying.given = outer
            return (
                UNKNOWN if not returns else Seq("tuple", [result, UNKNOWN]) if stateful else result
            )

        return Native(run)

    def without_rng(inner: Call) -> Value:
        return _pair(inner, function, leading - 1, stateful)

    return made(
        call,
        PAIR,
        init=entry(1, False),
        apply=entry(leading, True),
        without_rng=Native(without_rng),
    )


@model("haiku.transform", "haiku.transform_with_state")
def _transform(call: Call) -> Value:
    stateful = call.name.endswith("state")
    return _pair(call, call.arg(0), 2 + stateful, stateful)


@model("haiku.without_apply_rng")
def _without_rng(call: Call) -> Value:
    pair = call.arg(0)
    return (
        calls.call(pair.fields.get("without_rng", UNKNOWN), call)
        if isinstance(pair, Instance)
        else UNKNOWN
    )


@model("haiku.get_parameter", "haiku.get_state", "haiku.next_rng_key")
def _stored(call: Call) -> Value:
    """It comes from what `apply` was given, and is traced if that is."""
    # The result depends on more than the arguments, so no caller's result is to be remembered.
    call.frame.run.oldest_write = 0
    for tracer in tracers_in(call.frame.run.notes(_Applying).given.get(call.word, UNKNOWN)):
        if not tracer.trace.finished:
            return tracer.like(None, None, call.word == "get_state")
    return UNKNOWN


for _name in under("haiku", "Linear Conv1D Conv2D Embed LayerNorm Flatten nets.MLP"):
    MODELS[_name], MODELS[f"{_name}.__call__"] = lambda call: made(call, call.name), forward
