"""`math`, `operator` and `bisect`."""

from __future__ import annotations

import ast
import math

from jaxlint.engine.core.exceptions import BOOL_ERROR, CONCRETIZATION_ERROR, INTEGER_ERROR
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant, first_tracer, host_result, host_type
from jaxlint.engine.semantics import objects
from jaxlint.engine.semantics.comparisons import compare
from jaxlint.engine.semantics.items import get_item
from jaxlint.engine.semantics.operators import OPERATORS, binary
from jaxlint.events import Use
from jaxlint.models.registry import CONSTANTS, family, model, under
from jaxlint.values import ABSTRACT, FLOAT, INT, UNKNOWN, Const, Native, Seq, Tracer, Value

CONSTANTS.update({f"math.{name}": Const(getattr(math, name)) for name in ("pi", "e", "tau", "inf")})
CONSTANTS["math.nan"] = FLOAT
_BINARY = "add sub mul truediv matmul and_ or_ lt le gt ge eq ne getitem"
_ON_INTEGERS = frozenset({"factorial", "comb", "perm", "gcd", "lcm", "isqrt"})


@family("math", "cmath")
def _math(call: Call) -> Value:
    name = call.word
    for position, value in enumerate(call.args):
        tracer = first_tracer(value, ABSTRACT if name in _ON_INTEGERS else -1)
        if tracer is not None:
            raises = INTEGER_ERROR if name in _ON_INTEGERS else CONCRETIZATION_ERROR
            call.frame.need(
                call.node, tracer, Use.SCALAR, call.operand(position), raises, call.name
            )
            return UNKNOWN
    if (
        name in ("ceil", "floor")
        and isinstance(number := constant(call.get(0)), (int, float))
        and math.isfinite(number)
    ):
        return Const(getattr(math, name)(number))
    whole = name in _ON_INTEGERS or name in ("ceil", "floor", "trunc")
    return host_result("int" if whole else "bool" if name.startswith("is") else "float", call.args)


@model("operator.index")
def _index(call: Call) -> Value:
    require_index(call, 0)
    return call.arg(0) if host_type(call.arg(0)) == "int" else INT


def require_index(call: Call, position: int) -> None:
    value, operand = call.arg(position), call.operand(position)
    if isinstance(value, Tracer) and value.kinds & ABSTRACT:
        call.frame.need(call.node, value, Use.SCALAR, operand, INTEGER_ERROR, call.name)


@model(*under("bisect", "bisect bisect_left bisect_right"))
def _bisect(call: Call) -> Value:
    tracer = first_tracer(Seq("tuple", call.args[:2]), ABSTRACT)
    if tracer is not None:
        operand = call.operand(int(tracer is call.arg(1)))
        call.frame.need(call.node, tracer, Use.BRANCH, operand, BOOL_ERROR, call.name)
    return INT


@model("operator.itemgetter", "operator.attrgetter")
def _getter(call: Call) -> Value:
    key, name = call.arg(0), constant(call.arg(0))
    if len(call.values) != 1:
        return UNKNOWN
    if call.name.endswith("itemgetter"):
        return Native(lambda use: get_item(use.frame, use.node, use.arg(0), key))
    if not isinstance(name, str):
        return UNKNOWN
    return Native(lambda use: objects.get(use.frame, use.node, use.arg(0), name))


@model(*under("operator", _BINARY))
def _operator(call: Call) -> Value:
    name, left, right = call.word, call.arg(0), call.arg(1)
    if name == "getitem":
        return get_item(call.frame, call.node, left, right)
    op = OPERATORS[name.removesuffix("_")]()
    if isinstance(op, ast.cmpop):
        return compare(call.frame, call.node, op, left, right)
    return binary(call.frame, call.node, op, left, right)
