"""What a value is in the original program, where the analysis only says that it is traced.

After a fault the analysis goes on with a tracer, but the code gave a NumPy array or a Python
number. A transform's own arguments count as JAX arrays, since it converts them, fix or no fix.
"""

from __future__ import annotations

import ast
from enum import Enum

from jaxlint.fixes.facts import callers, hazards, kinds
from jaxlint.fixes.facts.aliasing import VIEWS
from jaxlint.fixes.facts.jit_site import crossings
from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.source import scopes, syntax
from jaxlint.models import tables
from jaxlint.values import STAGED, Array, Const, Host, Origin, Seq, Tracer, Value, Wrap


class Was(Enum):
    """How a value was represented before a fix made it a JAX array."""

    JAX = "a JAX array"
    NUMPY = "a NumPy array of the same dtype"
    BOOL = "a Python Boolean"
    # Far from overflow, as a length is.
    COUNT = "a Python integer"
    INT = "an integer of 64 bits or more"
    FLOAT = "a 64-bit float"
    UNKNOWN = "a host value"


SMALL = 2**24
REARRANGING = (VIEWS | {"copy", "flatten"}) - {"view"}
_HOST = ("numpy.", "scipy.", "math.", "builtins.", "operator.", "jax.tree")


def wide(kind: str | None) -> Was:
    """What Python or NumPy makes of a kind of number by default."""
    return {"bool": Was.BOOL, "int": Was.INT, "float": Was.FLOAT}.get(kind or "", Was.UNKNOWN)


def is_jax(plan: Plan, node: ast.AST) -> bool:
    return was(plan, node) == {Was.JAX}


def is_number(plan: Plan, node: ast.AST) -> bool:
    """Whether an expression is a Python number, which takes the dtype of an array beside it."""
    seen = kinds.values(plan, node)
    return bool(seen) and all(isinstance(v, Const | Host) and kinds.is_numeric(v) for v in seen)


def was(plan: Plan, node: ast.AST, active: frozenset[ast.AST] = frozenset()) -> set[Was]:
    """Every representation that an expression may have."""
    if node in active:
        return set()
    call = scopes.resolved(node) if isinstance(node, ast.expr) else node
    if isinstance(call, ast.Call) and any(
        isinstance(v, Wrap) for v in kinds.values(plan, call.func)
    ):
        return _of_call(plan, call, active | {node}) if len(active) < 40 else {Was.UNKNOWN}
    seen = kinds.values(plan, node)
    found = {of_value(value) for value in seen}
    if Was.UNKNOWN not in found and seen:
        is_numpy = all(isinstance(value, Array) and value.numpy for value in seen)
        return {Was.NUMPY} if is_numpy and has_32_bits(plan, node) else found
    if len(active) > 40 or not (any(map(kinds.has_tracer, seen)) or isinstance(node, ast.Tuple)):
        return {Was.UNKNOWN}
    return _of_text(plan, node, active | {node})


def of_value(value: Value) -> Was:
    if isinstance(value, Tracer):
        is_argument = any(origin.tracer is value for origin in value.sources)
        return Was.JAX if is_argument else Was.UNKNOWN
    if isinstance(value, Seq):
        found = {of_value(one) for member in value.members for one in kinds.options(member)}
        return Was.JAX if found == {Was.JAX} else Was.UNKNOWN
    if isinstance(value, Array):
        if value.guessed:
            return Was.UNKNOWN
        return (
            Was.JAX
            if not value.numpy
            else Was.NUMPY
            if value.dtype == "bool"
            else wide(value.dtype)
        )
    if kinds.dtype_of(value) == "int":
        number = getattr(value, "value", SMALL)
        return Was.COUNT if abs(number) < SMALL or getattr(value, "measured", False) else Was.INT
    return wide(kinds.dtype_of(value))


def _of_text(plan: Plan, node: ast.AST, active: frozenset[ast.AST]) -> set[Was]:
    def union(nodes: list[ast.expr] | None) -> set[Was]:
        return {w for one in nodes for w in was(plan, one, active)} if nodes else {Was.UNKNOWN}

    if isinstance(node, ast.Name):
        bindings = scopes.reaching(node.id, node)
        return (
            {w for b in bindings for w in _of_binding(plan, b, active)} if bindings else union([])
        )
    if isinstance(node, ast.Subscript | ast.Attribute):
        inner = scopes.resolved(node.value)
        is_whole = kinds.numeric(plan, node.value) or isinstance(inner, ast.Call | ast.Tuple)
        return union([node.value] if is_whole else None)
    if isinstance(node, ast.Call):
        return _of_call(plan, node, active)
    if isinstance(node, ast.IfExp):
        return union([node.body, node.orelse])
    if isinstance(node, ast.BoolOp | ast.Tuple | ast.List):
        return union(node.values if isinstance(node, ast.BoolOp) else node.elts)
    if isinstance(node, ast.ListComp):
        return union([node.elt])
    if isinstance(node, ast.BinOp):
        return _combined(plan, [node.left, node.right], active)
    parts = kinds.operands(plan, node)
    return _combined(plan, parts, active) if parts else {Was.UNKNOWN}


def _combined(plan: Plan, parts: list[ast.expr], active: frozenset[ast.AST]) -> set[Was]:
    """The result of an operator."""
    found = {part: was(plan, part, active) for part in parts}
    if any(forms <= {Was.JAX} for forms in found.values()):
        return {Was.JAX}
    arrays = [part for part in parts if not is_number(plan, part)]
    floats = all(
        found[part] == {Was.NUMPY} and kinds.dtype(plan, part) == "float" for part in arrays
    )
    return {Was.NUMPY if arrays and floats else Was.UNKNOWN}


def was_before(plan: Plan, target: ast.Name) -> set[Was]:
    """What the target of a `+=` holds when that begins."""
    earlier = scopes.reaching(target.id, target)
    return {w for binding in earlier for w in _of_binding(plan, binding, frozenset({target}))}


def _of_binding(plan: Plan, binding: ast.AST, active: frozenset[ast.AST]) -> set[Was]:
    if binding in active:
        return set()
    active |= {binding}
    if isinstance(binding, ast.arg):
        if all(of_value(v) is Was.JAX for v in kinds.values(plan, binding)):
            return {Was.JAX}
        function = scopes.function_of(binding)
        uses = callers.uses(plan, function) if function else None
        if function is None or uses is None or uses.others or not uses.calls:
            return {Was.UNKNOWN}
        given = [(callers.pairing(plan, call, function) or {}).get(binding) for call in uses.calls]
        return {w for one in given for w in (was(plan, one, active) if one else {Was.UNKNOWN})}
    holder = next(n for n in syntax.ancestors(binding) if not isinstance(n, ast.Tuple | ast.List))
    if isinstance(holder, ast.AugAssign) and isinstance(binding, ast.Name):
        before = [b for b in scopes.reaching(binding.id, binding) if b is not binding]
        # A NumPy array takes the sum in place, and stays what it is.
        found = {w for b in before for w in _of_binding(plan, b, active)}
        numbers = all(is_number(plan, scopes.assigned(b) or b) for b in before)
        if found <= {Was.JAX} or (numbers and was(plan, holder.value, active) <= {Was.JAX}):
            return {Was.JAX}
        return {Was.UNKNOWN}
    value = scopes.assigned(binding) or getattr(holder, "value", None)
    if isinstance(holder, ast.For | ast.comprehension) and kinds.numeric(plan, holder.iter):
        value = holder.iter
    return was(plan, value, active) if value else {Was.UNKNOWN}


def _of_call(plan: Plan, call: ast.Call, active: frozenset[ast.AST]) -> set[Was]:
    name, function = kinds.callee(plan, call), callers.entered(plan, call)
    if hazards.is_update(call):
        return {Was.JAX}
    if name.startswith("jax.Array.") and isinstance(call.func, ast.Attribute):
        receiver = was(plan, call.func.value, active)
        if call.func.attr in ("item", "tolist"):
            return {wide(kinds.dtype(plan, call.func.value))}
        if receiver == {Was.NUMPY} and keeps_dtype(plan, call, kinds.dtype(plan, call.func.value)):
            return receiver
        return receiver if receiver <= {Was.JAX} else {Was.UNKNOWN}
    if name in ("builtins.abs", "builtins.max", "builtins.min"):
        return {w for argument in call.args for w in was(plan, argument, active)}
    if name.startswith(("numpy.", "scipy.")):
        return _of_numpy(plan, call, name, active)
    if name.startswith(_HOST):
        return {Was.UNKNOWN}
    # With jit disabled, a jitted function returns its result as it is.
    if name or any(map(_converts, kinds.values(plan, call.func))):
        return {Was.JAX}
    if function is None:
        # A layer of a library, unless it is one of several functions of the project.
        return {Was.UNKNOWN if plan.facts.callees.get(call) else Was.JAX}
    returns = (n.value for n in ast.walk(function) if isinstance(n, ast.Return) and n.value)
    own = [value for value in returns if scopes.function_of(value) is function]
    own = [function.body] if isinstance(function, ast.Lambda) else own
    return {w for value in own for w in was(plan, value, active)} if own else {Was.UNKNOWN}


def _converts(callee: Value) -> bool:
    return isinstance(callee, Wrap) and (
        not callee.transform.endswith("jit") or _converts(callee.inner)
    )


def _of_numpy(plan: Plan, call: ast.Call, name: str, active: frozenset[ast.AST]) -> set[Was]:
    arrays = [argument for argument in call.args if not is_number(plan, argument)]
    given = {w for argument in arrays for w in was(plan, argument, active)}
    host = tables.host_function(name, plan.evidence.jax_version)
    if host and not host.raises and given <= {Was.JAX} and kinds.numeric(plan, call.args[0]):
        # It only calls the array's method.
        return {Was.JAX}
    twin = tables.twin(name, plan.evidence.jax_version)
    floats = all(kinds.dtype(plan, argument) == "float" for argument in arrays)
    is_plain = floats and len(arrays) == len(call.args) and not call.keywords
    same = twin is not None and twin.exact.get("float32") in ("same", "flushed")
    return {Was.NUMPY if same and is_plain and given <= {Was.JAX, Was.NUMPY} else Was.UNKNOWN}


def keeps_dtype(plan: Plan, call: ast.Call, kind: str | None) -> bool:
    """Whether a method gives the same on a NumPy array as on a JAX array of its dtype."""
    name = getattr(call.func, "attr", "")
    if name in REARRANGING:
        return not call.keywords
    twin = tables.twin(f"numpy.{name}", plan.evidence.jax_version)
    usual = {"float": "float32", "bool": "bool"}.get(kind or "", "")
    if twin is None or twin.exact.get(usual) != "same" or len(twin.operands) > 1:
        return False
    options = {**dict(zip(twin.options, call.args, strict=False))}
    options |= {given.arg or "": given.value for given in call.keywords}
    return all(is_allowed(plan, twin, usual, option, node) for option, node in options.items())


def is_allowed(plan: Plan, twin: tables.Twin, dtype: str, option: str, node: ast.expr) -> bool:
    """Whether an option always has a value with which the twins were seen to agree."""
    seen = kinds.values(plan, node)
    allowed = twin.allowed.get(option, []) if dtype == "float32" else []
    return bool(seen) and all(isinstance(v, Const) and v.value in allowed for v in seen)


def has_32_bits(plan: Plan, node: ast.AST) -> bool:
    """Whether the text makes a NumPy array with one of JAX's default dtypes."""
    node = scopes.resolved(node) if isinstance(node, ast.expr) else node
    if isinstance(node, ast.Subscript):
        return kinds.numeric(plan, node.value) and has_32_bits(plan, node.value)
    if not isinstance(node, ast.Call):
        return False
    word, receiver = ast.unparse(node.func).rpartition(".")[2], getattr(node.func, "value", node)
    if word in REARRANGING and kinds.numeric(plan, receiver):
        return has_32_bits(plan, receiver)
    given = [syntax.keyword(node, "dtype"), *node.args[-1:]]
    spelt = {ast.unparse(one).strip("'").rpartition(".")[2] for one in given if one}
    return not spelt.isdisjoint(("float32", "int32"))


def is_from_numbers(value: Value, depth: int = 0) -> bool:
    """Whether a tracer derives from nothing but Python numbers that were passed to a jit."""
    if not isinstance(value, Tracer):
        return depth > 0 and isinstance(value, Const | Host)
    return (
        len(value.sources) > 0
        and depth < 8
        and all(
            origin.trace.kind & STAGED and is_from_numbers(origin.passed, depth + 1)
            for origin in value.sources
        )
    )


def wide_argument(plan: Plan, value: Value, depth: int = 0) -> Origin | None:
    """A parameter of a jit that a tracer derives from, and that may get NumPy's 64 bits."""
    sources = value.sources if isinstance(value, Tracer) and depth < 8 else ()
    for origin in sorted(sources, key=lambda origin: origin.name):
        if not origin.trace.kind & STAGED:
            continue
        passed = origin.passed
        if isinstance(passed, Array) and passed.numpy and passed.dtype != "bool":
            for event in crossings(plan, origin.trace.wrap):
                plan.node(event.site)
                nodes = (
                    a.node for a in event.arguments if a.name == origin.name and a.value is passed
                )
                if not origin.whole or not all(n and has_32_bits(plan, n) for n in nodes):
                    return origin
        if outer := wide_argument(plan, passed, depth + 1):
            return outer
    return None
