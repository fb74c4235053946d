"""Whether both arms of a branch can be evaluated, and one of their values picked afterwards."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.fixes import hazards, kinds, syntax
from jaxlint.fixes.planning import Plan
from jaxlint.fixes.safety import dtypes, provenance
from jaxlint.fixes.safety.provenance import Was
from jaxlint.models import tables
from jaxlint.values import Const, Unknown

# Their functions on arrays end, have no effect, and raise for no value. `lax` also holds loops.
TOTAL = ("jax.numpy.", "jax.nn.", "jax.random.", "jax.Array.", "jax.lax.", "jax.scipy.")


def is_total(plan: Plan, code: list[ast.expr]) -> Iterator[str]:
    """Prove that some code, on whatever values, ends and neither raises nor has an effect."""
    for node in (node for part in code for node in ast.walk(part)):
        if isinstance(node, ast.expr) and not _is_total(plan, node):
            yield f"{syntax.brief(node)} will be evaluated whatever the condition"


def _is_total(plan: Plan, node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        name = kinds.callee(plan, node)
        if hazards.is_update(node) or name in ("builtins.abs", "builtins.len"):
            return True
        if name.startswith("jax.Array."):
            return provenance.is_jax(plan, getattr(node.func, "value", node))
        if name.startswith("numpy."):
            twin = tables.twin(name, plan.evidence.jax_version)
            return twin is not None and "float32" in twin.exact and kinds.traced(plan, node)
        is_known = kinds.jax_function(plan, name) is not None and not plan.facts.callees.get(node)
        return name.startswith(TOTAL) and is_known
    if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add | ast.Sub | ast.Mult):
        if any(provenance.is_jax(plan, side) for side in (node.left, node.right)):
            # JAX refuses a negative Python integer as the power of an integer.
            is_power = isinstance(node.op, ast.Pow) and kinds.dtype(plan, node.left) != "float"
            return not is_power or kinds.traced(plan, node.right) or _is_positive(plan, node.right)
        return _is_positive(plan, node.right)
    if isinstance(node, ast.Subscript):
        if syntax.at_base(node) or provenance.is_jax(plan, node.value):
            return True
        return _is_known(plan, node) and not kinds.is_numpy(plan, node.value)
    if isinstance(node, ast.Name | ast.Attribute):
        called = getattr(syntax.parent(node), "func", None) is node
        return called or getattr(node, "attr", "") == "at" or _is_known(plan, node)
    return not isinstance(node, ast.Lambda | syntax.Comprehension)


def _is_known(plan: Plan, node: ast.expr) -> bool:
    """Whether the analysis found a value there on every visit, and no None."""
    seen = kinds.values(plan, node)
    missing = (isinstance(v, Unknown) or (isinstance(v, Const) and v.value is None) for v in seen)
    return bool(seen) and not any(missing)


def _is_positive(plan: Plan, node: ast.expr) -> bool:
    seen = kinds.values(plan, node)
    numbers = [v.value for v in seen if isinstance(v, Const) and not v.varies]
    return 0 < len(seen) == len(numbers) and all(
        isinstance(number, int | float) and number > 0 for number in numbers
    )


def is_scalar(plan: Plan, node: ast.expr) -> Iterator[str]:
    """Python takes the truth of any array of one item, whose shape JAX would broadcast."""
    if not kinds.scalar(plan, node):
        yield f"unless {syntax.brief(node)} is a scalar, it now counts item by item"


def are_alike(plan: Plan, nodes: list[ast.expr], at: ast.AST) -> Iterator[str]:
    """Prove that to choose among some values neither broadcasts nor promotes any of them."""
    first, *others = nodes
    if not all(kinds.same_shape(plan, first, other, at) for other in others):
        yield "the values must have one shape, or they will be broadcast"
    found = {kinds.dtype(plan, node) for node in nodes}
    kind = found.pop() if len(found) == 1 else None
    if kind is None or dtypes.unusual(plan, kind):
        yield "the values must have one dtype, or they will be promoted"
    for node in nodes:
        if kind == "int" and not provenance.was(plan, node) <= {Was.JAX, Was.COUNT}:
            yield f"{syntax.brief(node)} may not fit in JAX's 32-bit integers"
