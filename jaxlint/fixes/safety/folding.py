"""Arithmetic on the Python numbers that a project passes to `jit`, as Python and as JAX do it."""

from __future__ import annotations

import ast
import math
import operator
import struct
from collections.abc import Callable
from itertools import islice, product
from typing import Any

from jaxlint.fixes.facts import kinds
from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.safety import provenance
from jaxlint.fixes.source import scopes
from jaxlint.values import Const, Tracer, Value

# A number as Python has it, and as JAX has it.
Pair = tuple[Any, Any]

OPERATIONS: dict[object, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda base, exponent: base ** min(exponent, 200),
    ast.LShift: lambda number, places: number << min(places, 200),
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: lambda number: ~int(number),
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    **{f"builtins.{one.__name__}": one for one in (abs, float, int, max, min, round)},
    **{f"math.{one.__name__}": one for one in (math.ceil, math.floor)},
}
# On Booleans alone, JAX's versions of these are logical or raise.
LOGICAL = (ast.Add, ast.Sub, ast.FloorDiv, ast.Mod, ast.LShift, ast.USub, ast.UAdd, ast.Invert)


def differs(plan: Plan, node: ast.expr) -> bool:
    """Whether the numbers of some call make the two disagree on an operation, or Python raise."""
    try:
        sources = (o for value in kinds.values(plan, node) for o in getattr(value, "sources", ()))
        is_open = any(_passed(origin.passed) is None for origin in sources)
        if _operation(plan, node) and (not _folded(plan, node, 0) or is_open):
            return _is_delicate(plan, node)
    except (ArithmeticError, TypeError, ValueError):
        return True
    return False


def _is_delicate(plan: Plan, node: ast.expr) -> bool:
    """Whether an operation on Python numbers that are not all known may wrap around or cancel."""
    made = [value for value in kinds.values(plan, node) if provenance.is_python_number(value)]
    key, operands = _operation(plan, node) or (None, [])
    if not made:
        return False
    if key == "builtins.sum":
        given = (origin.passed for value in made for origin in getattr(value, "sources", ()))
        return any(abs(_passed(value) or 0) > provenance.SMALL for value in given)
    if kinds.dtype(plan, node) == "int":
        return key in (ast.Mult, ast.Pow, ast.LShift, "math.prod")
    computed = (part for part in operands if _operation(plan, scopes.resolved(part)))
    return key is ast.Sub and any(kinds.traced(plan, part) for part in computed)


def _operation(plan: Plan, node: ast.expr) -> tuple[object, list[ast.expr]] | None:
    if isinstance(node, ast.BinOp):
        return type(node.op), [node.left, node.right]
    if isinstance(node, ast.UnaryOp):
        return type(node.op), [node.operand]
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        return type(node.ops[0]), [node.left, *node.comparators]
    if isinstance(node, ast.Call) and node.args and not node.keywords:
        return kinds.callee(plan, node), node.args
    return None


def _folded(plan: Plan, node: ast.expr, depth: int) -> list[Pair]:
    """The numbers that the calls make of an expression. It raises where JAX's differ."""
    if depth > 12:
        return []
    if (value := scopes.definition(node)) is not None:
        return _folded(plan, value, depth + 1)
    key, operands = _operation(plan, node) or (None, [])
    if key not in OPERATIONS or not kinds.traced(plan, node):
        given = (_passed(value) for value in kinds.values(plan, node))
        return [(number, _narrow(number)) for number in given if number is not None]
    found = []
    for pairs in islice(product(*(_folded(plan, part, depth + 1) for part in operands)), 64):
        plan.budget.spend()
        wide, narrow = zip(*pairs, strict=True)
        result, in_jax = OPERATIONS[key](*wide), _narrow(OPERATIONS[key](*narrow))
        is_logic = key in LOGICAL and all(type(number) is bool for number in wide)
        is_fraction = key is ast.Pow and type(wide[0]) is type(wide[1]) is int and wide[1] < 0
        overflows = abs(result) > (2**31 - 1 if isinstance(result, int) else 3.4e38)
        is_close = math.isclose(result, in_jax, rel_tol=1e-4, abs_tol=1e-30) or math.isnan(result)
        if is_logic or is_fraction or overflows or not is_close:
            raise ArithmeticError
        found.append((result, in_jax))
    return found


def _narrow(number: Any) -> Any:
    if not isinstance(number, float) or abs(number) > 3.4e38:
        return number
    return struct.unpack("f", struct.pack("f", number))[0]


def _passed(value: Value) -> int | float | None:
    if isinstance(value, Tracer):
        own = (origin.passed for origin in value.sources if origin.tracer is value)
        return next(map(_passed, own), None)
    is_number = isinstance(value, Const) and isinstance(value.value, int | float)
    return getattr(value, "value", None) if is_number else None
