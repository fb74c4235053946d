"""Compute with NumPy what `jax.numpy` computed from static values, so that it stays concrete."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator

from jaxlint.engine.core.lattice import constant
from jaxlint.events import DynamicShape, Event, NeededConcrete
from jaxlint.fixes.codemods.host.static_values import computation, is_constant
from jaxlint.fixes.facts import kinds
from jaxlint.fixes.facts.flow import Flow
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.safety import ranges, retyping
from jaxlint.fixes.safety.provenance import Was
from jaxlint.fixes.source import scopes, syntax
from jaxlint.models import tables
from jaxlint.values import Array

# Given whole numbers, these return whole numbers.
WHOLE = syntax.words(
    "abs arange array asarray concatenate cumprod cumsum diff max maximum min minimum prod sum"
)
ROUNDING = ("ceil", "floor", "sqrt")


def repair(event: Event, plan: Plan) -> None:
    nodes = computation(plan, event)
    for node in nodes:
        name = kinds.callee(plan, node) if isinstance(node, ast.Call) else ""
        if isinstance(node, ast.Call) and name.startswith("jax.numpy."):
            _convert(plan, node, name.removeprefix("jax."))
        elif name.startswith("jax.") and not name.startswith("jax.Array."):
            raise Decline
        elif not name.startswith(("numpy.", "builtins.")):
            _convert_operands(plan, node)
        if isinstance(node, ast.Attribute) and node.attr == "at":
            raise Decline
        if kinds.traced(plan, node) and not (_is_whole(plan, node) or _is_rounded(plan, node)):
            plan.doubt("NumPy computes in 64 bits, so a rounded result may differ")
        divides = isinstance(node, ast.BinOp) and isinstance(node.op, ast.FloorDiv | ast.Mod)
        if divides and ranges.bounds(plan, getattr(node, "right", node))[0] < 1:
            plan.doubt("NumPy and JAX divide an integer by zero differently")
        if _may_overflow(plan, node):
            plan.doubt("NumPy's integers have 64 bits, so they no longer wrap around")
        if isinstance(node, ast.Subscript) and kinds.numeric(plan, node.value):
            plan.require(_stays_in_range(plan, node))
    seen: set[ast.AST] = set()
    settled = {*nodes, *_needing(plan)}
    for node in nodes:
        _check_takes_numpy(plan, node, seen)
        plan.require(retyping.same_uses(plan, node, _forms(plan, node), settled))
    plan.same = Same.IN_TRACE
    plan.message = "compute this with NumPy, which keeps it concrete"


def _needing(plan: Plan) -> list[ast.AST]:
    """The places that need a concrete value, which NumPy's array serves as well as JAX's."""
    faults = (e for e in plan.facts.events if isinstance(e, NeededConcrete | DynamicShape))
    found = [event for event in faults if is_constant(event.value)]
    return [node for event in found for node in (event.site.node, event.operand) if node]


def _forms(plan: Plan, node: ast.expr) -> list[Was]:
    """What NumPy makes of a value. The uses that agree for it and JAX's agree either way round."""
    if not kinds.traced(plan, node):
        return []
    return [Was.NUMPY if kinds.dtype(plan, node) == "bool" else Was.INT]


def _may_overflow(plan: Plan, node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and (given := syntax.keyword(node, "dtype")):
        return "int32" not in ast.unparse(given)
    if isinstance(node, ast.Call) and kinds.callee(plan, node).endswith("prod"):
        return not _is_small_product(plan, [*node.args, getattr(node.func, "value", node)][0])
    parts = kinds.operands(plan, node) or ()
    numbers = (getattr(value, "value", 0) for part in parts for value in kinds.values(plan, part))
    is_large = any(isinstance(number, int) and abs(number) >= 2**15 for number in numbers)
    return is_large or isinstance(getattr(node, "op", None), ast.Pow | ast.LShift)


def _is_small_product(plan: Plan, factors: ast.expr) -> bool:
    """Whether some factors are the lengths of an array's axes, or constants that fit together."""
    factors = scopes.resolved(factors)
    if isinstance(factors, ast.Call) and kinds.callee(plan, factors).endswith("array"):
        return bool(factors.args) and _is_small_product(plan, factors.args[0])
    whole = factors.value if isinstance(factors, ast.Subscript) else factors
    if getattr(scopes.resolved(whole), "attr", "") == "shape":
        return True
    seen = [constant(value) for value in kinds.values(plan, factors)]
    numbers = [one for one in seen if isinstance(one, tuple) and {*map(type, one)} <= {int}]
    return 0 < len(seen) == len(numbers) and all(abs(math.prod(one)) < 2**31 for one in numbers)


def _stays_in_range(plan: Plan, node: ast.Subscript) -> Iterator[str]:
    if any(ranges.in_range(plan, node.value, node)):
        yield f"{plan.brief(node)} will raise if an index is out of range, which JAX clamps"


def _convert(plan: Plan, call: ast.Call, name: str) -> None:
    host = tables.host_function(name, plan.evidence.jax_version)
    if host is None or host.twin != f"jax.{name}" or syntax.is_spread(call):
        raise Decline
    if any(given.arg not in host.twin_keywords for given in call.keywords):
        raise Decline
    twin = tables.twin(name, plan.evidence.jax_version)
    if name.removeprefix("numpy.") not in (*WHOLE, *ROUNDING) and not (
        twin and twin.exact.get("int32") and len(call.args) > 1 and "array" in twin.operands[1:]
    ):
        plan.doubt(f"`{name}` and JAX's function differ on some inputs")
    plan.replace(call.func, plan.name(name, call))


def _convert_operands(plan: Plan, node: ast.expr) -> None:
    """Any operation on a concrete JAX array is traced, so NumPy must take the array over."""
    method = node.func if isinstance(node, ast.Call) else node
    if isinstance(node, ast.Call) and not kinds.callee(plan, node).startswith("jax.Array."):
        return
    for part in ast.iter_child_nodes(method):
        if any(isinstance(v, Array) and not v.numpy for v in kinds.values(plan, part)):
            plan.replace(part, f"{plan.name('numpy.asarray', part)}({plan.old(part)})")


def _is_whole(plan: Plan, node: ast.expr) -> bool:
    """Whether a value is of integers or Booleans, on which the two libraries agree."""
    known, node = kinds.dtype(plan, node), scopes.resolved(node)
    if known in ("int", "bool", "float"):
        return known != "float"
    if isinstance(node, ast.Attribute):
        return node.attr in ("shape", "size", "ndim")
    if isinstance(node, ast.Subscript | ast.Starred):
        return _is_whole(plan, node.value)
    parts = getattr(node, "elts", None) or kinds.operands(plan, node)
    if isinstance(node, ast.Call):
        library, _, name = kinds.callee(plan, node).rpartition(".")
        receiver = [getattr(node.func, "value", node.func)] if library == "jax.Array" else []
        parts = receiver + node.args if name in WHOLE and not syntax.keyword(node, "dtype") else []
    if not parts or isinstance(getattr(node, "op", None), ast.Div):
        seen = kinds.values(plan, node)
        items = [item for value in seen for item in getattr(value, "items", None) or [value]]
        return bool(items) and all(kinds.dtype_of(item) in ("int", "bool") for item in items)
    return all(_is_whole(plan, part) for part in parts)


def _is_rounded(plan: Plan, node: ast.expr) -> bool:
    """Whether this is as in `int(sqrt(n))` or `int(ceil(n / k))`, where precision plays no part."""
    outer = syntax.parent(node)
    if not isinstance(node, ast.Call) or not isinstance(outer, ast.Call) or len(node.args) != 1:
        return False
    name, [inner] = kinds.callee(plan, node).removeprefix("jax.numpy."), node.args
    if kinds.callee(plan, outer) != "builtins.int" or name not in ROUNDING:
        return False
    if isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.Div) and name != "sqrt":
        return _is_whole(plan, inner.left) and _is_whole(plan, inner.right)
    return _is_whole(plan, inner)


def _check_takes_numpy(plan: Plan, node: ast.expr, seen: set[ast.AST]) -> None:
    if node in seen:
        return
    seen.add(node)
    flow = Flow(plan, node)
    for end in flow.ends:
        above = syntax.parent(end)
        if isinstance(above, ast.Attribute) and above.attr in ("at", "block_until_ready"):
            raise Decline
        method = syntax.method_call(end)
        derived = method[1] if method else above
        if isinstance(derived, ast.BinOp | ast.UnaryOp | ast.Compare | ast.Subscript) or method:
            from_data = any(getattr(v, "sources", None) for v in kinds.values(plan, derived))
            if isinstance(derived, ast.expr) and not from_data:
                _check_takes_numpy(plan, derived, seen)
