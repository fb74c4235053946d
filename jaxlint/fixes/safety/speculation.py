"""Whether both arms of a branch can be evaluated, and one of their values picked afterwards."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import zip_longest

from jaxlint.engine.core.lattice import tracers_in
from jaxlint.fixes.facts import hazards, kinds
from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.safety import call_graph, dtypes, provenance
from jaxlint.fixes.safety.provenance import Was
from jaxlint.fixes.source import scopes, syntax
from jaxlint.models import tables
from jaxlint.values import DIFFERENTIATED, Const, Seq, Tracer, Unknown, Value

# Their functions on arrays end, have no effect, and raise for no value. `lax` also holds loops.
TOTAL = ("jax.numpy.", "jax.nn.", "jax.random.", "jax.Array.", "jax.lax.", "jax.scipy.")
MAKERS = ("_like", ".full", ".ones", ".zeros")


def is_total(plan: Plan, code: list[ast.expr]) -> Iterator[str]:
    """Prove that some code, on whatever values, ends and neither raises nor has an effect."""
    for node in (node for part in code for node in ast.walk(part)):
        if isinstance(node, ast.expr) and not (
            _is_total(plan, node) and _has_fit_shapes(plan, node)
        ):
            yield f"{syntax.brief(node)} will be evaluated whatever the condition"


def _is_total(plan: Plan, node: ast.expr) -> bool:
    if not isinstance(node, ast.Call) and plan.facts.callees.get(node):
        # A property or an operator of the project's may do anything.
        return False
    if isinstance(node, ast.Call):
        name = kinds.callee(plan, node)
        if hazards.is_update(node) or name in ("builtins.abs", "builtins.len"):
            return True
        operand = getattr(node.func, "value", node) if "Array" in name else [*node.args, node][0]
        if name.endswith(("max", "min")) and "nn." not in name and not _has_items(plan, operand):
            return False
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
            only_slices = all(isinstance(part, ast.Slice) for part in syntax.indices(node))
            return only_slices or _has_items(plan, syntax.at_base(node) or node.value)
        return _is_known(plan, node) and not kinds.is_numpy(plan, node.value)
    if isinstance(node, ast.Name | ast.Attribute):
        called = getattr(syntax.parent(node), "func", None) is node
        return called or getattr(node, "attr", "") == "at" or _is_known(plan, node)
    return not isinstance(node, ast.Lambda | syntax.Comprehension)


def _has_fit_shapes(plan: Plan, node: ast.expr) -> bool:
    """Whether an operation takes its operands' shapes, which an arm that never ran need not."""
    if not isinstance(node, ast.BinOp | ast.Compare | ast.Call):
        return True
    name = kinds.callee(plan, node) if isinstance(node, ast.Call) else ""
    parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
    if isinstance(node, ast.Call):
        if hazards.is_update(node):
            return all(kinds.scalar(plan, argument) for argument in node.args)
        receiver = [getattr(node.func, "value", node)] * name.startswith("jax.Array.")
        parts = receiver + syntax.arguments(node)
    if isinstance(getattr(node, "op", None), ast.MatMult) or name.endswith((".dot", ".matmul")):
        left, right = (kinds.shape(plan, part) for part in [*parts, node][:2])
        return bool(left and right and len(right) < 3 and left[-1] == right[0])
    elementwise = kinds.operands(plan, node)
    if elementwise is None:
        is_lone = len(parts) == 1 and (".linalg." not in name or name.endswith(".norm"))
        return is_lone or name.startswith("jax.random.") or name.endswith(MAKERS)
    arrays = [part for part in elementwise if not kinds.scalar(plan, part)]
    shapes = [kinds.shape(plan, part) for part in arrays]
    if None not in shapes:
        axes = zip_longest(*(reversed(shape or ()) for shape in shapes), fillvalue=1)
        return all(len(set(lengths) - {1}) < 2 for lengths in axes)
    return all(kinds.same_shape(plan, arrays[0], other, node) for other in arrays[1:])


def _has_items(plan: Plan, node: ast.expr) -> bool:
    """JAX refuses to index an empty array, or to take its maximum."""
    shapes = [
        kinds.shape_of(value) for value in kinds.values(plan, node) if not isinstance(value, Seq)
    ]
    return all(shape is not None and all(shape) for shape in shapes)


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


def keeps_gradient(plan: Plan, arms: list[list[ast.expr]], evaluated: bool) -> Iterator[str]:
    """Prove that no NaN comes of the zero gradient for a value that only the other arm uses.

    The original sent it none at all. Zero times an infinite slope further back is NaN. If the arms
    are `evaluated` before the choice, their own operations count too.
    """
    if not call_graph.may_be_differentiated(plan):
        return
    reads = [{ast.unparse(n): n for part in arm for n in _variables(plan, part)} for arm in arms]
    live = [{name for part in arm for name in _differentiated_names(plan, part)} for arm in arms]
    own = [node for one in reads for name, node in one.items() if any(name not in n for n in live)]
    for node in [*own, *(part for arm in arms for part in arm if evaluated)]:
        if not _has_finite_slope(plan, node, 0):
            yield f"where {syntax.brief(node)} is not chosen, it may still make the gradient NaN"


def _is_variable(plan: Plan, node: ast.AST) -> bool:
    """Whether a node is a name, or a field or an item that is an array of its own."""
    if isinstance(node, ast.Attribute | ast.Subscript):
        return kinds.numeric(plan, node) and not kinds.numeric(plan, node.value)
    return isinstance(node, ast.Name)


def _variables(plan: Plan, node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.expr) and _is_variable(plan, node):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _variables(plan, child)


def _differentiated_names(plan: Plan, node: ast.AST) -> Iterator[str]:
    """The variables to which an expression surely sends a gradient."""
    parts: list[ast.expr] = []
    if _is_variable(plan, node):
        yield ast.unparse(node)
    elif isinstance(node, ast.BinOp) and not isinstance(node.op, ast.FloorDiv):
        parts = [node.left, node.right]
    elif isinstance(node, ast.UnaryOp | ast.Subscript):
        parts = [node.operand if isinstance(node, ast.UnaryOp) else node.value]
    elif isinstance(node, ast.Call):
        name = kinds.callee(plan, node)
        known = kinds.jax_function(plan, name)
        is_method = name.startswith("jax.Array.")
        if known and known.differentiable and not name.endswith(("_like", "astype", "where")):
            parts = [getattr(node.func, "value", node.func)] if is_method else node.args[:1]
    for part in parts:
        yield from _differentiated_names(plan, part)


def _has_finite_slope(plan: Plan, node: ast.expr, depth: int) -> bool:
    seen = [one for value in kinds.values(plan, node) for one in tracers_in(value)]
    if all(tracer.dtype in ("int", "bool") for tracer in seen):
        return True
    # A derivative that the analysis did not see may be taken of anything.
    is_hidden = call_graph.above(plan).unseen or not any(
        trace.kind & DIFFERENTIATED for trace in hazards.traces(plan)
    )
    if not is_hidden and all(map(_is_input, seen)):
        return True
    value = scopes.definition(node)
    parts = [value] if value else None
    if isinstance(node, ast.Subscript | ast.UnaryOp):
        parts = [node.value if isinstance(node, ast.Subscript) else node.operand]
    elif isinstance(node, ast.BinOp):
        scales = isinstance(node.op, ast.Mult | ast.Div) and syntax.is_literal(node.right)
        scales |= isinstance(node.op, ast.Mult) and syntax.is_literal(node.left)
        parts = (
            [node.left, node.right] if scales or isinstance(node.op, ast.Add | ast.Sub) else None
        )
    return (
        bool(parts)
        and depth < 12
        and all(_has_finite_slope(plan, p, depth + 1) for p in parts or ())
    )


def _is_input(value: Value) -> bool:
    """Whether a value has no derivative, or is an input of the outermost one, unchanged."""
    if not isinstance(value, Tracer) or not value.kinds & DIFFERENTIATED:
        return True
    return any(origin.tracer is value and _is_input(origin.passed) for origin in value.sources)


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
        numbers = (getattr(value, "value", 0) for value in kinds.values(plan, node))
        if any(isinstance(n, float) and n and not 1e-30 < abs(n) < 1e30 for n in numbers):
            yield f"{syntax.brief(node)} may not fit in JAX's 32-bit floats"
        if kind == "int" and not provenance.was(plan, node) <= {Was.JAX, Was.COUNT}:
            yield f"{syntax.brief(node)} may not fit in JAX's 32-bit integers"
