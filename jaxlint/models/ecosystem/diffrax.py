"""Diffrax traces the vector field of each term."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.models.registry import MODULES, made, model, under
from jaxlint.models.tracing.transform_call import call_wrap, make_wrap
from jaxlint.models.tracing.transform_spec import TRANSFORMS, Role, Transform, by_position
from jaxlint.values import NONE, STAGED, UNKNOWN, Array, Instance, Seq, Value, Wrap

_TERMS = under("diffrax", "ODETerm ControlTerm")

MODULES.add("diffrax")
TRANSFORMS.update(
    dict.fromkeys(_TERMS, Transform(STAGED, by_position(Role.TRACE, Role.TRACE, then=Role.ARRAYS)))
)


@model(*_TERMS)
def _term(call: Call) -> Value:
    field = make_wrap(call, call.name, call.arg(0, "vector_field"), {})
    return made(call, "diffrax.Term", fields=Seq("tuple", [field]))


@model("diffrax.MultiTerm")
def _multi_term(call: Call) -> Value:
    return made(
        call, "diffrax.Term", fields=Seq("tuple", [f for term in call.args for f in _fields(term)])
    )


def _fields(term: Value) -> list[Value]:
    fields = term.fields.get("fields") if isinstance(term, Instance) else None
    return fields.items if isinstance(fields, Seq) else []


@model("diffrax.diffeqsolve")
def _solve(call: Call) -> Value:
    state, args = call.arg(5, "y0"), call.get(6, "args") or NONE
    for field in _fields(call.arg(0, "terms")):
        if isinstance(field, Wrap):
            call_wrap(field, call.plain(Array(False, "float", ()), state, args))
    return UNKNOWN
