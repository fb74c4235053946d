"""Whether the host's numbers visibly change as they cross a `jit` that compiles at last.

Every `jit` makes 32-bit arrays of its arguments, which its author asked for, so that alone does
not count against a fix. It does where the project's own calls show the results change.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jaxlint.fixes import kinds, scopes
from jaxlint.fixes.jit_site import crossings
from jaxlint.fixes.planning import Plan
from jaxlint.fixes.safety.provenance import SMALL
from jaxlint.values import Array, Const, Instance, Seq, Tracer, Value, Wrap

OPERATORS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda base, exponent: base ** min(exponent, 200),
    ast.LShift: lambda number, places: number << min(places, 200),
}
LARGEST = {int: 2**31 - 1, float: 3.4e38}


def fit_32_bits(plan: Plan, wrap: Wrap, code: Iterable[ast.AST]) -> Iterator[str]:
    for call in crossings(plan, wrap):
        plan.node(call.site)
        for argument in (a for a in call.arguments if not a.static and a.node):
            value = argument.value
            is_wide = kinds.dtype_of(value) == "float" and isinstance(value, Const)
            if (is_wide or (isinstance(value, Array) and value.numpy)) and _is_large(argument.node):
                yield f"`{argument.name}` gets numbers that 32 bits cannot hold"
    for node in code:
        if isinstance(node, ast.BinOp | ast.UnaryOp) and kinds.traced(plan, node):
            try:
                _folded(plan, node, 0)
            except (ArithmeticError, TypeError, ValueError):
                yield f"{plan.brief(node)} differs once its Python numbers are 32-bit arrays"


def _is_large(node: ast.AST | None, depth: int = 0) -> bool:
    """Whether an expression is made from a number that float32 only approximates."""
    for inner in ast.walk(node) if node and depth < 8 else ():
        number = inner.value if isinstance(inner, ast.Constant) else None
        if isinstance(number, int | float) and number > SMALL:
            return True
        if _is_large(scopes.definition(inner), depth + 1):
            return True
    return False


def _folded(plan: Plan, node: ast.expr, depth: int) -> set[Any]:
    """The Python numbers that the calls make of an expression. It raises where JAX's differ."""
    value = scopes.definition(node)
    if depth > 12:
        return set()
    if value is not None:
        return _folded(plan, value, depth + 1)
    if isinstance(node, ast.UnaryOp):
        numbers = _folded(plan, node.operand, depth + 1)
        if any(isinstance(number, bool) for number in numbers) and not isinstance(node.op, ast.Not):
            raise TypeError
        return {-number for number in numbers} if isinstance(node.op, ast.USub) else set()
    if not isinstance(node, ast.BinOp):
        return {n for value in kinds.values(plan, node) if (n := _passed(value)) is not None}
    left, right = (list(_folded(plan, side, depth + 1))[:8] for side in (node.left, node.right))
    apply = OPERATORS.get(type(node.op))
    found = set()
    for a, b in ((a, b) for a in left for b in right if apply):
        assert apply is not None
        result = apply(a, b)
        is_logic = type(a) is type(b) is bool and not isinstance(node.op, ast.Mult)
        is_fraction = isinstance(node.op, ast.Pow) and type(a) is type(b) is int and b < 0
        if is_logic or is_fraction or abs(result) > LARGEST.get(type(result), 0):
            raise OverflowError
        found.add(result)
    return found


def _passed(value: Value) -> int | float | None:
    if isinstance(value, Tracer):
        own = (origin.passed for origin in value.sources if origin.tracer is value)
        return next(map(_passed, own), None)
    return (
        value.value if isinstance(value, Const) and isinstance(value.value, int | float) else None
    )


def stay_distinct(plan: Plan, wrap: Wrap, name: str) -> Iterator[str]:
    """Inside a static argument 1, 1.0 and True are equal, and so share one compiled function."""
    types: dict[tuple[object, ...], set[str | None]] = {}
    for argument in (a for call in crossings(plan, wrap) for a in call.arguments):
        for path, kind in _leaves(argument.value, ()) if argument.name == name else ():
            types.setdefault(path, set()).add(kind)
    if any(path and len(found & set(kinds.NUMBERS)) > 1 for path, found in types.items()):
        yield f"values of `{name}` that differ only as 1 and 1.0 do will share compiled code"


def _leaves(
    value: Value, path: tuple[object, ...]
) -> Iterator[tuple[tuple[object, ...], str | None]]:
    for one in kinds.options(value) if len(path) < 6 else ():
        parts = one.fields if isinstance(one, Instance) else {}
        for step, part in enumerate(one.members) if isinstance(one, Seq) else parts.items():
            yield from _leaves(part, (*path, step))
        yield path, kinds.dtype_of(one)
