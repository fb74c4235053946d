"""What a rewrite could change by moving an expression: effects, gradients, wide integers."""

from __future__ import annotations

import ast

from jaxlint.fixes import kinds, scopes, syntax
from jaxlint.fixes.planning import Plan
from jaxlint.values import (
    DIFFERENTIATED,
    Trace,
)

PURE_BUILTINS = {
    f"builtins.{name}" for name in syntax.words("abs bool float int len max min pow round")
}
IMPURE = ("jax.debug.", "jax.experimental.", "jax.pure_callback", "jax.config.", "numpy.random.")


def pure(plan: Plan, node: ast.AST) -> bool:
    """Whether an expression may be evaluated once more, or once less, unnoticed."""
    for inner in ast.walk(node):
        if isinstance(inner, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom):
            return False
        if isinstance(inner, ast.Call) and not is_update(inner):
            name = kinds.callee(plan, inner)
            library = name.startswith(("jax.", "numpy.", "math.", "scipy.", "optax."))
            if name not in PURE_BUILTINS and (not library or name.startswith(IMPURE)):
                return False
    return True


def is_update(call: ast.Call) -> bool:
    target = call.func.value if isinstance(call.func, ast.Attribute) else None
    return isinstance(target, ast.Subscript) and syntax.at_base(target) is not None


# Where their inputs are finite, so are these functions' derivatives.
SMOOTH = syntax.words(
    "abs absolute add array asarray astype clip cos dot fabs full_like matmul max maximum mean min "
    "minimum multiply negative ones ones_like relu reshape sigmoid sign sin square subtract sum "
    "tanh where zeros zeros_like set len"
)


def singular(plan: Plan, node: ast.AST) -> bool:
    """Whether this one operation has inputs at which its derivative is not finite."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        return (syntax.integer(node.right) or 0) < 1
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.FloorDiv | ast.Mod):
        return not syntax.is_literal(node.right)
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).rpartition(".")[2] not in SMOOTH
    return False


def has_wide_integer(node: ast.AST, limit: float = 2**31) -> bool:
    """Whether an expression, or what its names stand for, hints at integers beyond 32 bits."""
    for name in ast.walk(node):
        for inner in ast.walk(scopes.definition(name) or name):
            if isinstance(inner, ast.Attribute) and inner.attr in ("int64", "uint64", "uint32"):
                return True
            if abs(syntax.integer(inner) or 0) >= limit:
                return True
            if isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.Pow | ast.LShift):
                base, exponent = syntax.integer(inner.left), syntax.integer(inner.right)
                if base is not None and (
                    (exponent or 0) > 8 or (exponent is None and isinstance(inner.op, ast.LShift))
                ):
                    return True
    return False


def traces(plan: Plan) -> list[Trace]:
    """Every transform under which the fault was seen."""
    found = []
    for event in plan.events:
        trace = event.trace
        while trace is not None:
            found.append(trace)
            trace = trace.parent
    return found


def differentiated(plan: Plan) -> bool:
    """Whether the project takes a derivative through the fault."""
    return any(trace.kind & DIFFERENTIATED for trace in traces(plan))
