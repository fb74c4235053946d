"""Arithmetic and bitwise operators."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from jaxlint.engine.core.exceptions import CONCRETIZATION_ERROR
from jaxlint.engine.core.frame import Frame
from jaxlint.engine.core.heap import MAX_ITEMS, merge
from jaxlint.engine.core.lattice import (
    NUMERIC,
    as_traced,
    element,
    first_tracer,
    host_result,
    host_type,
    is_none,
    join,
    unknown_from,
    without_none,
)
from jaxlint.engine.semantics import objects
from jaxlint.events import Use
from jaxlint.values import (
    ABSTRACT,
    INT,
    STR,
    UNKNOWN,
    Alias,
    Array,
    Class,
    Const,
    Dict,
    External,
    Host,
    Instance,
    Seq,
    Shown,
    Tracer,
    Union,
    Unknown,
    Value,
)

# Each operator's special method, without its underscores.
SPECIAL_NAMES: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Div: "truediv",
    ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow", ast.LShift: "lshift",
    ast.RShift: "rshift", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
}  # fmt: skip
OPERATORS = {name: kind for kind, name in SPECIAL_NAMES.items()}
_FOLD: dict[type, Callable[..., Any]] = {
    kind: getattr(operator, f"__{name}__") for kind, name in SPECIAL_NAMES.items()
}
# After these, a loop counter still takes a new value on every step.
_INJECTIVE = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)


def binary(frame: Frame, node: ast.AST, op: ast.operator, left: Value, right: Value) -> Value:
    left, right = as_operand(left), as_operand(right)
    if isinstance(op, ast.Mod) and host_type(left) == "str":
        return _percent_format(frame, node, left, right)
    if (is_none(left) or is_none(right)) and not isinstance(op, ast.BitOr):
        _note_raising(frame)
    if type(left) is Instance or type(right) is Instance:
        return _overloaded(frame, node, op, left, right)
    if isinstance(left, Seq) or isinstance(right, Seq):
        sequence, other = (left, right) if isinstance(left, Seq) else (right, left)
        if getattr(sequence, "guessed", False) and isinstance(other, (Tracer, Array)):
            # Arithmetic with an array shows that the annotation was loose.
            return unknown_from((left, right))
        combined = _sequence_operator(frame, node, op, left, right)
        if combined is not None:
            return combined
    if isinstance(left, (Tracer, Array)) or isinstance(right, (Tracer, Array)):
        return frame.run.library.operate(frame, node, op, [left, right])
    if isinstance(left, (Const, Host)) and isinstance(right, (Const, Host)):
        return _scalar_operator(op, left, right)
    if isinstance(op, ast.BitOr):
        if type(left) is Dict and type(right) is Dict:
            merged = frame.dict(dict(left.entries), left.rest)
            merge(frame, node, merged, right)
            return merged
        if any(isinstance(side, (Class, External, Alias)) for side in (left, right)):
            return Alias(frame.run.library.lookup(frame.run, "typing.Union"), [left, right])
    return unknown_from((left, right))


def _note_raising(frame: Frame) -> None:
    """Arithmetic on None raises, so the call that was assumed is not one that anybody makes."""
    run = frame.run
    if run.premise and not (run.muted or run.context.undecided):
        run.lower_ceiling()


def unary(frame: Frame, node: ast.AST, op: ast.unaryop, value: Value) -> Value:
    if type(value) is Const:
        return fold(op, False, value.value)
    if isinstance(value, (Tracer, Array)):
        return frame.run.library.operate(frame, node, op, [value])
    if type(value) is Instance:
        return objects.special(frame, node, value, f"__{SPECIAL_NAMES[type(op)]}__")
    return value if isinstance(value, (Host, Unknown)) else UNKNOWN


def as_operand(value: Value) -> Value:
    """What a value is to an operator: not None, and an integer if it is an `IntEnum`'s member."""
    if type(value) is Instance and value.cls.inherited(lambda traits: traits.integral):
        number = value.fields.get("value")
        return number if type(number) is Const else INT
    return without_none(value) if type(value) is Union else as_traced(value)


def fold(op: ast.AST, varies: bool, *operands: Any) -> Value:
    """Compute with constants, but never a value that is too large to hold."""
    if isinstance(op, ast.operator) and bytes in map(type, operands):
        return UNKNOWN
    if isinstance(op, (ast.Pow, ast.LShift, ast.Mult)) and not all(
        isinstance(operand, (int, float)) and abs(operand) < 1e6 for operand in operands
    ):
        return UNKNOWN if not isinstance(operands[0], (int, float)) else Host("number")
    if isinstance(op, (ast.Pow, ast.LShift)) and abs(operands[1]) > 256:
        return Host("number")
    try:
        result = _FOLD[type(op)](*operands)
    except (ArithmeticError, TypeError, ValueError):
        return UNKNOWN
    return STR if isinstance(result, str) and len(result) > 200 else Const(result, varies)


def _scalar_operator(op: ast.operator, left: Const | Host, right: Const | Host) -> Value:
    varies = (left.varies or right.varies) and isinstance(op, _INJECTIVE)
    if type(left) is Const and type(right) is Const:
        return fold(op, varies, left.value, right.value)
    kinds = {host_type(left), host_type(right)}
    if "str" in kinds:
        return next((v for v in (left, right) if isinstance(v, Shown)), STR)
    if not kinds <= NUMERIC:
        return UNKNOWN
    if kinds <= {"int", "bool"} and not isinstance(op, ast.Div):
        kind = "bool" if kinds == {"bool"} and isinstance(op, (ast.BitAnd, ast.BitOr)) else "int"
    else:
        kind = next((wide for wide in ("complex", "number") if wide in kinds), "float")
    return host_result(kind, (left, right), varies)


def _sequence_operator(
    frame: Frame, node: ast.AST, op: ast.operator, left: Value, right: Value
) -> Value | None:
    if isinstance(op, ast.Add) and isinstance(left, Seq) and isinstance(right, Seq):
        if left.rest is None and right.rest is None and len(left.items) < MAX_ITEMS:
            return frame.seq(left.type, left.items + right.items)
        parts = [element(s) for s in (left, right) if s.items or s.rest]
        return frame.seq(left.type, [], join(parts[0], parts[-1]))
    sequence, other = (left, right) if isinstance(left, Seq) else (right, left)
    assert isinstance(sequence, Seq)
    if isinstance(op, ast.Mult) and not isinstance(other, Array):
        if type(other) is Tracer and other.kinds & ABSTRACT:
            operand = getattr(node, "right" if other is right else "left", None)
            frame.need(node, other, Use.SHAPE, operand, "TypeError", "builtins.list", "length")
        count = other.value if type(other) is Const else None
        if (
            isinstance(count, int)
            and sequence.rest is None
            and count * len(sequence.items) < MAX_ITEMS
        ):
            return frame.seq(sequence.type, sequence.items * count)
        return frame.seq(sequence.type, [], element(sequence))
    if type(other) is Tracer and other.opaque:
        return unknown_from((left, right))
    return None


def _overloaded(frame: Frame, node: ast.AST, op: ast.operator, left: Value, right: Value) -> Value:
    name = SPECIAL_NAMES[type(op)]
    for receiver, other, prefix in ((left, right, "__"), (right, left, "__r")):
        method = f"{prefix}{name}__"
        if type(receiver) is Instance and objects.class_attribute(frame, receiver.cls, method):
            return objects.special(frame, node, receiver, method, other)
    return unknown_from((left, right))


def _percent_format(frame: Frame, node: ast.AST, template: Value, values: Value) -> Value:
    tracer = first_tracer(values)
    if tracer is None:
        return STR
    if type(template) is Const:
        fields = [
            part.lstrip("0123456789.-+# ")[:1]
            for part in template.value.replace("%%", "").split("%")[1:]
        ]
        given = values.items if isinstance(values, Seq) and values.type == "tuple" else [values]
        for field, value in zip(fields, given, strict=False):
            if field and field in "dfegi" and type(value) is Tracer and value.kinds & ABSTRACT:
                raises = "TypeError" if field in "di" else CONCRETIZATION_ERROR
                frame.need(node, value, Use.FORMAT, getattr(node, "right", None), raises)
                return STR
    return Shown(tracer)
