"""Chex: the variants under which a test runs a function."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant
from jaxlint.engine.semantics import calls
from jaxlint.models.registry import external, model, under
from jaxlint.models.testing.marks import mark, marked
from jaxlint.values import Function, Native, Obscured, Value


@model(*under("chex", "variants all_variants"))
def _variants(call: Call) -> Value:
    """Of the ways in which `self.variant` wraps a function, jit is the one that can refuse it."""
    jits = constant(call.kwargs.get("with_jit"), call.word == "all_variants")
    own = mark(call, "variants", variant=Native(_jitted if jits else _as_it_is))
    return marked(call, call.arg(0), own) if isinstance(call.arg(0), (Function, Obscured)) else own


def _jitted(call: Call) -> Value:
    options = {name: value for name, value in call.kwargs.items() if name.startswith("static_arg")}
    return calls.call(external("jax.jit"), Call(call.frame, call.node, call.args[:1], options))


def _as_it_is(call: Call) -> Value:
    return call.arg(0) if call.args else Native(_as_it_is)
