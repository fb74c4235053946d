"""What a value is in the original program, where the analysis only says that it is traced.

After a fault the analysis goes on with a tracer, but the code gave a NumPy array or a Python
number. A transform's own arguments count as JAX arrays, since it converts them, fix or no fix.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from enum import Enum

from jaxlint.fixes.facts import callers, hazards, kinds
from jaxlint.fixes.facts.aliasing import VIEWS
from jaxlint.fixes.facts.jit_site import crossings
from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.plan.walks import closure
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
# A longer chain of definitions would overflow the interpreter's stack.
DEEPEST = 80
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


def was(plan: Plan, node: ast.AST) -> set[Was]:
    """Every representation that an expression may have."""
    return _Forms(plan).solve(lambda forms: forms.of(node))


def was_before(plan: Plan, target: ast.Name) -> set[Was]:
    """What the target of a `+=` holds when that begins."""
    earlier = [binding for binding in scopes.reaching(target.id, target) if binding is not target]
    return _Forms(plan).solve(lambda forms: {w for b in earlier for w in forms.of_binding(b)})


def of_value(value: Value) -> Was:
    if isinstance(value, Tracer):
        is_argument = any(origin.tracer is value for origin in value.sources)
        return Was.JAX if is_argument else Was.UNKNOWN
    if isinstance(value, Seq):
        leaves = (v for v in kinds.contents(value, Seq) if not (isinstance(v, Seq) and v.members))
        is_all_jax = all(not isinstance(v, Seq) and of_value(v) is Was.JAX for v in leaves)
        return Was.JAX if is_all_jax else Was.UNKNOWN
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


class _Forms:
    """A least fixed point: a pass meets each node once, and a loop brings what the last found."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._found: dict[tuple[object, ast.AST], set[Was]] = {}
        # The questions of this pass, each with whether it has its answer yet.
        self._met: dict[tuple[object, ast.AST], bool] = {}
        self._is_cyclic = False
        self._depth = 0

    def solve(self, ask: Callable[[_Forms], set[Was]]) -> set[Was]:
        while True:
            before, self._met = dict(self._found), {}
            answer = ask(self)
            if not self._is_cyclic or self._found == before:
                return answer

    def of(self, node: ast.AST) -> set[Was]:
        return self._once(self._of_expression, node)

    def of_binding(self, binding: ast.AST) -> set[Was]:
        return self._once(self._of_binding, binding)

    def _once(self, compute: Callable[[ast.AST], set[Was]], node: ast.AST) -> set[Was]:
        key = compute.__name__, node
        if key not in self._met:
            self._met[key], self._depth = False, self._depth + 1
            forms = compute(node) if self._depth < DEEPEST else {Was.UNKNOWN}
            self._found[key] = forms | self._found.get(key, set())
            self._met[key], self._depth = True, self._depth - 1
        self._is_cyclic |= not self._met[key]
        return self._found.get(key, set())

    def _of_expression(self, node: ast.AST) -> set[Was]:
        plan = self.plan
        call = scopes.resolved(node) if isinstance(node, ast.expr) else node
        if isinstance(call, ast.Call) and any(
            isinstance(v, Wrap) for v in kinds.values(plan, call.func)
        ):
            return self._of_call(call)
        seen = kinds.values(plan, node)
        found = {of_value(value) for value in seen}
        if Was.UNKNOWN not in found and seen:
            is_numpy = all(isinstance(value, Array) and value.numpy for value in seen)
            return {Was.NUMPY} if is_numpy and has_32_bits(plan, node) else found
        if not any(map(kinds.has_tracer, seen)) and not isinstance(node, ast.Tuple):
            return {Was.UNKNOWN}
        return self._of_text(node)

    def _of_text(self, node: ast.AST) -> set[Was]:
        plan = self.plan

        def union(nodes: list[ast.expr] | None) -> set[Was]:
            return {w for one in nodes for w in self.of(one)} if nodes else {Was.UNKNOWN}

        if isinstance(node, ast.Name):
            bindings = scopes.reaching(node.id, node)
            return {w for b in bindings for w in self.of_binding(b)} if bindings else union([])
        if isinstance(node, ast.Subscript | ast.Attribute):
            inner = scopes.resolved(node.value)
            is_whole = kinds.numeric(plan, node.value) or isinstance(inner, ast.Call | ast.Tuple)
            return union([node.value] if is_whole else None)
        if isinstance(node, ast.Call):
            return self._of_call(node)
        if isinstance(node, ast.IfExp):
            return union([node.body, node.orelse])
        if isinstance(node, ast.BoolOp | ast.Tuple | ast.List):
            return union(node.values if isinstance(node, ast.BoolOp) else node.elts)
        if isinstance(node, ast.ListComp):
            return union([node.elt])
        if isinstance(node, ast.BinOp):
            return self._combined([node.left, node.right])
        parts = kinds.operands(plan, node)
        return self._combined(parts) if parts else {Was.UNKNOWN}

    def _combined(self, parts: list[ast.expr]) -> set[Was]:
        """The result of an operator."""
        plan = self.plan
        found = {part: self.of(part) for part in parts}
        if any(forms <= {Was.JAX} for forms in found.values()):
            return {Was.JAX}
        arrays = [part for part in parts if not is_number(plan, part)]
        floats = all(
            found[part] == {Was.NUMPY} and kinds.dtype(plan, part) == "float" for part in arrays
        )
        return {Was.NUMPY if arrays and floats else Was.UNKNOWN}

    def _of_binding(self, binding: ast.AST) -> set[Was]:
        plan = self.plan
        if isinstance(binding, ast.arg):
            if all(of_value(v) is Was.JAX for v in kinds.values(plan, binding)):
                return {Was.JAX}
            function = scopes.function_of(binding)
            uses = callers.uses(plan, function) if function else None
            if function is None or uses is None or uses.others or not uses.calls:
                return {Was.UNKNOWN}
            given = [
                (callers.pairing(plan, call, function) or {}).get(binding) for call in uses.calls
            ]
            return {w for one in given for w in (self.of(one) if one else {Was.UNKNOWN})}
        holder = next(
            n for n in syntax.ancestors(binding) if not isinstance(n, ast.Tuple | ast.List)
        )
        if isinstance(holder, ast.AugAssign) and isinstance(binding, ast.Name):
            before = [b for b in scopes.reaching(binding.id, binding) if b is not binding]
            # A NumPy array takes the sum in place, and stays what it is.
            found = {w for b in before for w in self.of_binding(b)}
            numbers = all(is_number(plan, scopes.assigned(b) or b) for b in before)
            if found <= {Was.JAX} or (numbers and self.of(holder.value) <= {Was.JAX}):
                return {Was.JAX}
            return {Was.UNKNOWN}
        value = scopes.assigned(binding) or getattr(holder, "value", None)
        if isinstance(holder, ast.For | ast.comprehension) and kinds.numeric(plan, holder.iter):
            value = holder.iter
        return self.of(value) if value else {Was.UNKNOWN}

    def _of_call(self, call: ast.Call) -> set[Was]:
        plan = self.plan
        name, function = kinds.callee(plan, call), callers.entered(plan, call)
        if hazards.is_update(call):
            return {Was.JAX}
        if name.startswith("jax.Array.") and isinstance(call.func, ast.Attribute):
            receiver = self.of(call.func.value)
            if call.func.attr in ("item", "tolist"):
                return {wide(kinds.dtype(plan, call.func.value))}
            if receiver == {Was.NUMPY} and keeps_dtype(
                plan, call, kinds.dtype(plan, call.func.value)
            ):
                return receiver
            return receiver if receiver <= {Was.JAX} else {Was.UNKNOWN}
        if name in ("builtins.abs", "builtins.max", "builtins.min"):
            return {w for argument in call.args for w in self.of(argument)}
        if name.startswith(("numpy.", "scipy.")):
            return self._of_numpy(call, name)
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
        return {w for value in own for w in self.of(value)} if own else {Was.UNKNOWN}

    def _of_numpy(self, call: ast.Call, name: str) -> set[Was]:
        plan = self.plan
        arrays = [argument for argument in call.args if not is_number(plan, argument)]
        given = {w for argument in arrays for w in self.of(argument)}
        host = tables.host_function(name, plan.evidence.jax_version)
        if host and not host.raises and given <= {Was.JAX} and kinds.numeric(plan, call.args[0]):
            # It only calls the array's method.
            return {Was.JAX}
        twin = tables.twin(name, plan.evidence.jax_version)
        floats = all(kinds.dtype(plan, argument) == "float" for argument in arrays)
        is_plain = floats and len(arrays) == len(call.args) and not call.keywords
        same = twin is not None and twin.exact.get("float32") in ("same", "flushed")
        return {Was.NUMPY if same and is_plain and given <= {Was.JAX, Was.NUMPY} else Was.UNKNOWN}


def _converts(callee: Value) -> bool:
    return isinstance(callee, Wrap) and (
        not callee.transform.endswith("jit") or _converts(callee.inner)
    )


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


def _passed(value: Value) -> list[Value]:
    """What a jit was given for the parameters that a tracer derives from."""
    return [origin.passed for origin in _staged(value)]


def _staged(value: Value) -> list[Origin]:
    sources = value.sources if isinstance(value, Tracer) else ()
    return sorted((o for o in sources if o.trace.kind & STAGED), key=lambda origin: origin.name)


def is_from_numbers(value: Value) -> bool:
    """Whether a tracer derives from nothing but Python numbers that were passed to a jit."""
    made_from = closure([value], _passed)
    return isinstance(value, Tracer) and all(
        0 < len(one.sources) == len(_staged(one))
        if isinstance(one, Tracer)
        else isinstance(one, Const | Host)
        for one in made_from
    )


def is_python_number(value: Value) -> bool:
    """Whether, with jit disabled, Python's own arithmetic computes a tracer's value."""
    return isinstance(value, Tracer) and value.op is None and is_from_numbers(value)


def is_wide_in_numpy(plan: Plan, value: Value) -> bool:
    """Whether, with jit disabled, NumPy computes a tracer's value in 64 bits."""
    made_from = list(closure([value], _passed))
    operations = (one.op for one in made_from if isinstance(one, Tracer) and one.op)
    return (
        all(operation.name.startswith("jax.Array.") for operation in operations)
        and all(one.numpy for one in made_from if isinstance(one, Array))
        and wide_argument(plan, value) is not None
    )


def wide_argument(plan: Plan, value: Value) -> Origin | None:
    """A parameter of a jit that a tracer derives from, and that may get NumPy's 64 bits."""
    for origin in (origin for one in closure([value], _passed) for origin in _staged(one)):
        passed = origin.passed
        if isinstance(passed, Array) and passed.numpy and passed.dtype != "bool":
            for event in crossings(plan, origin.trace.wrap):
                plan.node(event.site)
                nodes = (
                    a.node for a in event.arguments if a.name == origin.name and a.value is passed
                )
                if not origin.whole or not all(n and has_32_bits(plan, n) for n in nodes):
                    return origin
    return None
