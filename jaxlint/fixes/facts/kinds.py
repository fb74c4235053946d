"""What an expression holds, going by the values that the analysis recorded for it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.plan.walks import closure
from jaxlint.fixes.source import scopes, syntax
from jaxlint.models import tables
from jaxlint.models.arrays import shapes
from jaxlint.values import (
    Array,
    Const,
    External,
    Host,
    Instance,
    Partial,
    Seq,
    Shape,
    Tracer,
    Union,
    Unknown,
    Value,
)

NUMBERS = ("bool", "int", "float", "number")
# These say nothing of an array's contents.
METADATA = ("shape", "ndim", "size", "dtype")


def options(value: Value) -> list[Value]:
    return (
        [o for one in value.options for o in options(one)] if isinstance(value, Union) else [value]
    )


def values(plan: Plan, node: ast.AST) -> list[Value]:
    """Every value that the analysis saw an expression take; none if it never got there."""
    plan.budget.spend()
    if syntax.is_literal(node) and not isinstance(node, ast.Tuple):
        try:
            return [Const(ast.literal_eval(ast.unparse(node)))]
        except ValueError:
            return []
    every, known = plan.facts.values.get(node, ()), plan.evidence.values
    if known.get(node, (-1,))[0] != len(every):
        inside = plan.facts.traced.get(node, ())
        # A function that is run on no known arguments, outside any trace, shows nothing.
        outside = (value for value in every if not (inside and isinstance(value, Unknown)))
        distinct = dict.fromkeys([*inside, *outside])
        known[node] = len(every), [option for value in distinct for option in options(value)]
    plan.budget.spend(len(known[node][1]) // 8)
    return known[node][1]


def contents(value: Value, *containers: type[Value]) -> Iterator[Value]:
    """What a value may be, and all that lies in it by way of containers of these types."""

    def parts(one: Value) -> list[Value]:
        if not isinstance(one, containers):
            return []
        if isinstance(one, Partial):
            held = [*one.args, *one.kwargs.values()]
        else:
            held = (
                [*one.fields.values()] if isinstance(one, Instance) else getattr(one, "members", [])
            )
        return [option for part in held for option in options(part)]

    return closure(options(value), parts)


def has_tracer(value: Value) -> bool:
    return any(isinstance(one, Tracer) for one in contents(value, Seq))


def traced(plan: Plan, node: ast.AST) -> bool:
    """Whether an expression is ever a tracer."""
    return any(isinstance(value, Tracer) for value in values(plan, node))


def always_traced(plan: Plan, node: ast.AST) -> bool:
    seen = values(plan, node)
    return bool(seen) and all(isinstance(value, Tracer) for value in seen)


def is_numpy(plan: Plan, node: ast.AST) -> bool:
    return any(isinstance(value, Array) and value.numpy for value in values(plan, node))


def is_array(value: Value) -> bool:
    return isinstance(value, Array | Tracer)


def is_numeric(value: Value) -> bool:
    return is_array(value) or dtype_of(value) in NUMBERS


def numeric(plan: Plan, node: ast.AST) -> bool:
    """Whether an expression is always a number or an array."""
    seen = values(plan, node)
    return bool(seen) and all(is_numeric(value) for value in seen)


def dtype_of(value: Value) -> str | None:
    if isinstance(value, Const):
        return type(value.value).__name__
    if isinstance(value, Host):
        return value.type
    return value.dtype if isinstance(value, Array | Tracer) else None


def element(value: Value) -> str | None:
    """The kind of a number or an array, or the one kind of all that a sequence holds."""
    leaves = (one for one in contents(value, Seq) if not (isinstance(one, Seq) and one.members))
    found = {dtype_of(leaf) for leaf in leaves}
    return found.pop() if len(found) == 1 else None


def shape_of(value: Value) -> Shape:
    """The shape of an array or a number. A list has none until it is converted."""
    return None if isinstance(value, Seq) else shapes.shape_of(value)


def dtype(plan: Plan, node: ast.AST) -> str | None:
    """An expression's kind of element, bool, int or float, if it is always the same."""
    if isinstance(node, ast.Compare):
        return "bool"
    seen = {dtype_of(value) for value in values(plan, node)}
    return seen.pop() if len(seen) == 1 and "number" not in seen else None


def shape(plan: Plan, node: ast.AST) -> Shape:
    """An expression's shape, if it is known in full and always the same."""
    seen = {shape_of(value) for value in values(plan, node)}
    only = seen.pop() if len(seen) == 1 else None
    return None if only is None or None in only else only


def rank(plan: Plan, node: ast.AST) -> int | None:
    seen = {None if one is None else len(one) for one in map(shape_of, values(plan, node))}
    return seen.pop() if len(seen) == 1 else None


def scalar(plan: Plan, node: ast.AST) -> bool:
    return rank(plan, node) == 0


def external(plan: Plan, node: ast.AST) -> str:
    """The dotted name of a library's module, function or class; "" for anything else."""
    seen = {value.name if isinstance(value, External) else "" for value in values(plan, node)}
    return (seen.pop() if len(seen) == 1 else "") or scopes.dotted(node) or ""


def callee(plan: Plan, call: ast.Call) -> str:
    """The dotted name of what a call calls. An array's methods are under "jax.Array"."""
    name = external(plan, call.func)
    if not name and isinstance(call.func, ast.Attribute) and not plan.facts.callees.get(call):
        method = f"jax.Array.{call.func.attr}"
        return method if tables.jax_function(method) else ""
    return name


def jax_function(plan: Plan, name: str) -> tables.JaxFunction | None:
    """What is known of a JAX function, or of the twin of a NumPy one."""
    version = plan.evidence.jax_version
    host = None if name.startswith("jax.") else tables.host_function(name, version)
    if host is not None:
        name = host.twin or f"jax.{name}"
    return tables.jax_function(name, version) if name.startswith("jax.") else None


def operands(plan: Plan, node: ast.AST) -> list[ast.expr] | None:
    """The operands of an elementwise operation; None if the node is something else."""
    if isinstance(node, ast.BinOp):
        return None if isinstance(node.op, ast.MatMult) else [node.left, node.right]
    if isinstance(node, ast.UnaryOp):
        return None if isinstance(node.op, ast.Not) else [node.operand]
    if isinstance(node, ast.Compare):
        special = isinstance(node.ops[0], ast.Is | ast.IsNot | ast.In | ast.NotIn)
        return None if special or len(node.ops) > 1 else [node.left, *node.comparators]
    if not isinstance(node, ast.Call) or syntax.is_spread(node):
        return None
    name = callee(plan, node)
    receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
    if name == "jax.Array.astype":
        return receiver
    if name == "builtins.abs":
        return node.args
    known = jax_function(plan, name)
    if known is None or known.shape != "broadcast" or name.startswith("jax.random."):
        return None
    if name.endswith(".where") and len(node.args) != 3:
        return None
    given = [a for a in syntax.arguments(node) if getattr(a, "value", a) is not None]
    return (receiver if name.startswith("jax.Array.") else []) + given


def basis(plan: Plan, node: ast.expr, at: ast.AST) -> set[str]:
    """The arrays whose broadcast gives an expression its shape, as they are written at a node."""
    inner = closure([node], lambda one: _shaped_by(plan, one, at) or ())
    return {ast.unparse(one) for one in inner if _shaped_by(plan, one, at) is None}


def _shaped_by(plan: Plan, node: ast.expr, at: ast.AST) -> list[ast.expr] | None:
    """One step of that; None if the expression's shape is its own."""
    if scalar(plan, node):
        return []
    value = scopes.definition(node)
    if (
        value
        and syntax.end(value) <= syntax.start(node)
        and operands(plan, value)
        and scopes.stable(value, at)
    ):
        return [value]
    parts = operands(plan, node)
    if isinstance(node, ast.Call) and callee(plan, node).endswith("_like"):
        parts = None if syntax.keyword(node, "shape") else node.args[:1]
    return parts or None


def same_shape(plan: Plan, a: ast.expr, b: ast.expr, at: ast.AST) -> bool:
    known = shape(plan, a)
    if known is not None and shape(plan, b) is not None:
        return known == shape(plan, b)
    return basis(plan, a, at) == basis(plan, b, at)
