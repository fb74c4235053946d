"""Comparisons: order, equality, identity and membership."""

from __future__ import annotations

import ast

from jaxlint.engine.core.exceptions import BOOL_ERROR, exception_name
from jaxlint.engine.core.frame import Frame
from jaxlint.engine.core.lattice import (
    NO_KEY,
    NUMERIC,
    element,
    first_tracer,
    host_result,
    host_type,
    is_none,
    is_sentinel,
    key_of,
    options,
    unknown_from,
    without_none,
)
from jaxlint.engine.semantics import objects
from jaxlint.engine.semantics.operators import SPECIAL_NAMES, as_operand, fold
from jaxlint.events import Use
from jaxlint.values import (
    ABSTRACT,
    BOOL,
    EITHER,
    FALSE,
    TRUE,
    UNKNOWN,
    UNSUPPLIED,
    Array,
    Class,
    Const,
    Dict,
    DType,
    External,
    Function,
    Host,
    Instance,
    Seq,
    Tracer,
    Union,
    Unknown,
    Value,
)

_OPERANDS = (Tracer, Array, Const, Host, Unknown, Union)


def compare(frame: Frame, node: ast.AST, op: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(op, (ast.Is, ast.IsNot)):
        return _negated(_identical(left, right), isinstance(op, ast.IsNot))
    if isinstance(op, (ast.In, ast.NotIn)):
        return _negated(_contains(frame, node, right, left), isinstance(op, ast.NotIn))
    equality = isinstance(op, (ast.Eq, ast.NotEq))
    if equality and (is_none(left) or is_none(right)):
        return _negated(_identical(left, right), isinstance(op, ast.NotEq))
    if equality and (isinstance(left, Unknown) or isinstance(right, Unknown)):
        # What unseen code makes of a tracer, to be tested for equality, is its type or structure.
        left, right = (unknown_from([v]) if isinstance(v, Unknown) else v for v in (left, right))
    left, right = as_operand(left), as_operand(right)
    if equality and isinstance(left, DType):
        return frame.run.library.operate(frame, node, op, [left, right])
    if isinstance(left, (Tracer, Array)) or isinstance(right, (Tracer, Array)):
        if equality and any(map(_is_never_an_array, (left, right))):
            return Const(isinstance(op, ast.NotEq))
        if any(host_type(v) == "str" or not isinstance(v, _OPERANDS) for v in (left, right)):
            return unknown_from((left, right))
        return frame.run.library.operate(frame, node, op, [left, right])
    if type(left) is Const and type(right) is Const:
        return fold(op, False, left.value, right.value)
    if equality:
        tracer = _compared_tracer(left, right)
        if tracer is not None:
            frame.need(node, tracer, Use.BRANCH, node, BOOL_ERROR)
            return EITHER
        same = _equal(left, right)
        if same is not None:
            return TRUE if same == isinstance(op, ast.Eq) else FALSE
        if type(right) is Class and type(left) is Instance and _compares_as_usual(left):
            return Const(isinstance(op, ast.NotEq))
    if type(left) is Instance:
        return objects.special(frame, node, left, f"__{SPECIAL_NAMES[type(op)]}__", right)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return unknown_from((left, right))
    return host_result(
        "bool",
        [element(v) if isinstance(v, Seq) and (v.items or v.rest) else v for v in (left, right)],
    )


def _is_never_an_array(value: Value) -> bool:
    """Whether a value is a marker, to which an array is unequal whatever it holds."""
    if type(value) is Instance:
        return is_sentinel(value)
    return isinstance(value, (Function, Class)) or host_type(value) in ("ellipsis", "bytes")


def _compares_as_usual(instance: Instance) -> bool:
    """Whether it can equal only itself or, as a record, another of its class."""
    is_seen = type(instance.cls) is Class and not instance.cls.inherited(lambda one: one.unseen)
    return is_seen and not instance.fallback and not _has_own_equality(instance)


def _has_own_equality(instance: Instance) -> bool:
    bases = getattr(instance.cls, "mro", ())
    return any("__eq__" in getattr(base, "attributes", ()) for base in bases)


def _compared_tracer(left: Value, right: Value) -> Tracer | None:
    """Tuples and records are equal if their items are, which takes the truth of each comparison."""
    if isinstance(left, Seq) and isinstance(right, Seq) and left.type == right.type:
        pairs = list(zip(left.items, right.items, strict=False))
    elif type(left) is Instance and type(right) is Instance and left.cls is right.cls:
        hashing = left.cls.inherited(lambda traits: traits.hashing)
        checked = left.cls.inherited(lambda traits: traits.after_init)
        by_fields = hashing in ("fields", "none") and not checked
        fields = left.cls.inherited(lambda traits: traits.fields) or {}
        # A field that says whether it is compared says that it is not.
        compared = [name for name, field in fields.items() if "compare" not in field.options]
        pairs = (
            [(left.fields.get(n, UNKNOWN), right.fields.get(n, UNKNOWN)) for n in compared]
            if by_fields and not _has_own_equality(left)
            else []
        )
    else:
        return None
    # An earlier pair that differs would end the comparison, so only the first one is sure.
    first = next(((a, b) for a, b in pairs if a is not b), ())
    numbers = all((type(v) is Tracer and not v.opaque) or host_type(v) in NUMERIC for v in first)
    return first_tracer(Seq("tuple", list(first)), ABSTRACT) if numbers else None


def _equal(left: Value, right: Value) -> bool | None:
    a, b = key_of(left), key_of(right)
    if a is NO_KEY or b is NO_KEY:
        return None
    if isinstance(a, Value) or isinstance(b, Value):
        # Two outside names may be one object, and an enum member may equal its value.
        decided = type(a) is type(b) and type(a) is not External
        decided = decided or all(map(exception_name, (left, right)))
        decided = decided or any(type(v) is Instance and is_sentinel(v) for v in (left, right))
        return True if a is b else False if decided else None
    return bool(a == b)


def _negated(value: Value, negate: bool) -> Value:
    return Const(not value.value) if negate and type(value) is Const else value


def _identical(left: Value, right: Value) -> Value:
    if is_none(left):
        left, right = right, left
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return UNKNOWN
    if is_none(right):
        if type(left) is Union:
            return BOOL if any(is_none(option) for option in left.options) else FALSE
        if type(left) is External:
            return FALSE if exception_name(left) else UNKNOWN
        if type(left) is Tracer and left.opaque:
            return EITHER if all(o.passed is UNSUPPLIED for o in left.sources) else UNKNOWN
        return Const(is_none(left))
    if type(left) is Tracer or type(right) is Tracer:
        return unknown_from((left, right)) if type(left) is Tracer and left.opaque else FALSE
    if type(left) is Const and type(right) is Const:
        return Const(type(left.value) is type(right.value) and left.value == right.value)
    same = None if isinstance(left, Seq) else _equal(left, right)
    return BOOL if same is None else Const(same)


def _contains(frame: Frame, node: ast.AST, container: Value, item: Value) -> Value:
    container = without_none(container)
    if type(container) is Instance:
        return objects.special(frame, node, container, "__contains__", item)
    if type(container) is Dict or (isinstance(container, Seq) and container.type == "set"):
        require_hashable(frame, node, item, None)
    elif isinstance(container, Seq) and container.items[:1] == [item] and item is not UNKNOWN:
        return TRUE if isinstance(item, (Tracer, Const)) else BOOL
    elif isinstance(container, Seq) and (container.items or container.rest):
        numbers = all(
            host_type(v) in NUMERIC or type(v) is Tracer for v in options(element(container))
        )
        tracer = first_tracer(item, ABSTRACT) if type(item) is Tracer else None
        if tracer is None and host_type(item) in NUMERIC:
            tracer = first_tracer(container, ABSTRACT)
        if tracer is not None and numbers:
            frame.need(node, tracer, Use.BRANCH, node, BOOL_ERROR)
            return EITHER
    elif type(container) is Tracer:
        if host_type(item) in NUMERIC and container.kinds & ABSTRACT and not container.opaque:
            frame.need(node, container, Use.BRANCH, node, BOOL_ERROR)
        return EITHER
    key = key_of(item)
    if type(container) is Const and isinstance(container.value, str) and isinstance(key, str):
        return Const(key in container.value)
    if type(container) is Dict and key is not NO_KEY and container.rest is None:
        return Const(key in container.entries)
    if isinstance(container, Seq) and container.rest is None:
        verdicts = {_equal(item, candidate) for candidate in container.items}
        if True in verdicts or None not in verdicts:
            return Const(True in verdicts)
        return host_result("bool", (item, *container.items))
    return BOOL if isinstance(container, (Dict, Seq, Const, Host)) else UNKNOWN


def require_hashable(frame: Frame, node: ast.AST, key: Value, operand: ast.AST | None) -> None:
    """A tracer cannot be a dict's key. What was iterated out of a possible dict is no tracer."""
    if type(key) is not Tracer or not key.kinds & ABSTRACT:
        return
    # An annotation such as `dict[str, Array]` is often given to nested dicts too.
    guessed = any(isinstance(o.passed, Array) and o.passed.guessed for o in key.sources)
    if not (key.opaque or guessed) or any(
        o.tracer is key and (o.whole or not key.opaque) for o in key.sources
    ):
        frame.need(node, key, Use.DICT_KEY, operand, "TypeError")
