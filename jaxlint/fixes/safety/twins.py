"""Whether a call of NumPy, SciPy or `math` is one on which its twin in JAX was seen to agree."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.fixes.facts import kinds
from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.safety import dtypes, modes, provenance, retyping
from jaxlint.fixes.safety.provenance import Was
from jaxlint.fixes.source import syntax
from jaxlint.models import tables
from jaxlint.values import Const


def options(call: ast.Call, given: list[ast.expr], twin: tables.Twin) -> dict[str, ast.expr]:
    """The arguments that are not operands, by name; "" for one that has none."""
    rest = given[len(twin.operands) :]
    names = [*twin.options, *[""] * len(rest)]
    return dict(zip(names, rest, strict=False)) | {k.arg or "": k.value for k in call.keywords}


def is_refused(plan: Plan, call: ast.Call, name: str) -> bool:
    """Whether JAX's function is known to raise for an option that this call passes."""
    twin = tables.twin(name, plan.evidence.jax_version)
    return twin is not None and any(
        isinstance(value, Const) and value.value in twin.refused.get(option, ())
        for option, node in options(call, call.args, twin).items()
        for value in kinds.values(plan, node)
    )


def agree(plan: Plan, call: ast.Call, name: str, *receiver: ast.expr) -> Iterator[str]:
    """Prove that the twin gives the same result, and that its uses do the same with it."""
    twin = tables.twin(name, plan.evidence.jax_version)
    given = [*receiver, *call.args]
    if twin is None or not twin.exact or len(given) < len(twin.operands):
        yield f"`{name}` and JAX's function differ on some inputs"
        return
    if not name.startswith("math.") and modes.numpy_may_raise(plan):
        yield "the project has NumPy raise on NaN or overflow, which JAX never does"
    operands = list(zip(twin.operands, given, strict=False))
    numbers = [i for i, (_, node) in enumerate(operands) if provenance.is_number(plan, node)]
    arrays = [pair for i, pair in enumerate(operands) if i not in numbers]
    for role, node in arrays:
        yield from _is_32_bit(plan, node, role, name)
    found = {
        kinds.element(v) for role, n in arrays if role != "mask" for v in kinds.values(plan, n)
    }
    kind = found.pop() if len(found) == 1 else None
    possible = dtypes.possible(plan, kind)
    several = len(arrays) > 1 or "arrays" in twin.operands
    if several and len(possible) > 1:
        yield f"`{name}` and JAX's function may promote its operands differently"
    verdicts = set()
    for dtype in sorted(possible):
        beside = twin.with_number.get(dtype, [""] * len(operands))
        verdicts |= {twin.exact.get(dtype, ""), *(beside[place] for place in numbers)}
        if "" in verdicts:
            yield f"`{name}` and JAX's function may differ if the array is {dtype}"
        for option, node in options(call, given, twin).items():
            # Options were compared on arrays that have an axis.
            has_axis = not kinds.numeric(plan, given[0]) or kinds.rank(plan, given[0])
            if not has_axis or not provenance.is_allowed(plan, twin, dtype, option, node):
                yield f"`{name}` and JAX's function may differ on {plan.brief(node)}"
    for node in (given[place] for place in numbers):
        if kind != "float" and provenance.was(plan, node) != {Was.COUNT}:
            yield f"NumPy computes with {plan.brief(node)} in 64 bits"
    if "flushed" in verdicts and verdicts <= {"same", "flushed"} and _is_swamped(call):
        yield from retyping.same_uses(plan, syntax.parent(call), [Was.NUMPY])
        return
    was = Was.NUMPY if verdicts == {"same"} else provenance.wide(kinds.dtype(plan, call))
    # After a conversion such as `np.asarray(x)`, the analysis knows nothing of the result.
    converts = name in ("numpy.array", "numpy.asarray")
    yield from retyping.same_uses(plan, call, [was], kind=kind if converts else None)


def _is_swamped(call: ast.Call) -> bool:
    """Whether a result is at once added to a number, beside which a subnormal one is lost."""
    above = syntax.parent(call)
    if not isinstance(above, ast.BinOp) or not isinstance(above.op, ast.Add | ast.Sub):
        return False
    numbers = (getattr(side, "value", 0) for side in (above.left, above.right))
    return any(isinstance(number, int | float) and number > 1e-20 for number in numbers)


def _is_32_bit(plan: Plan, node: ast.expr, role: str, name: str) -> Iterator[str]:
    seen = kinds.values(plan, node)
    if role == "mask":
        if kinds.dtype(plan, node) != "bool":
            yield f"{syntax.brief(node)} may not be Boolean"
        return
    if not provenance.was(plan, node) <= {Was.JAX, Was.NUMPY}:
        yield f"`{name}` may get 64 bits from {syntax.brief(node)}, and JAX computes in 32"
    for value in (part for one in seen for part in getattr(one, "members", [one])):
        if provenance.is_from_numbers(value):
            yield f"`{name}` computes with Python's numbers in 64 bits, and JAX in 32"
        if origin := provenance.wide_argument(plan, value):
            yield f"`{origin.name}` gets a NumPy array, whose 64 bits JAX would compute with in 32"
