"""Whether the code after a rewrite can take a tracer where it had a Python or NumPy value."""

from __future__ import annotations

import ast

from jaxlint.fixes import hazards, kinds, syntax
from jaxlint.fixes.flow import Flow
from jaxlint.fixes.planning import Decline, Plan
from jaxlint.models import tables
from jaxlint.values import ABSTRACT, Seq

# Calls whose own findings have fixes, so that a tracer gets through them in a later round.
CONVERSIONS = ("builtins.float", "builtins.int", "builtins.abs", "builtins.sum", "jax.Array.item")
NEED_NUMBERS = ("builtins.range", "builtins.bool", "builtins.hash", "jax.Array.tolist")


def check_takes_tracer(plan: Plan, node: ast.AST, staged: bool = False) -> None:
    """Decline if a use of this value needs it concrete, and doubt the fix if one might."""
    _Walk(plan, staged).follow(node)


class _Walk:
    def __init__(self, plan: Plan, staged: bool) -> None:
        self.plan = plan
        self.seen: set[ast.AST] = set()
        # Under `grad` alone a tracer has a value, so a comparison gives a plain answer.
        traces = hazards.traces(plan)
        self.abstract = staged or any(trace.kind & ABSTRACT for trace in traces)

    def follow(self, node: ast.AST) -> None:
        if node in self.seen:
            return
        self.seen.add(node)
        flow = Flow(self.plan, node)
        for lost in flow.lost:
            self.lost(lost)
        for end in flow.ends:
            self.use(end)

    def result(self, node: ast.AST) -> None:
        """Follow what is computed from the value, unless that is a tracer already."""
        if not kinds.always_traced(self.plan, node):
            self.follow(node)

    def lost(self, node: ast.AST) -> None:
        call = syntax.consumer(node)
        if isinstance(call, ast.Call) and isinstance(node, ast.expr):
            self.argument(node, call)
        else:
            self.unsure(node)

    def unsure(self, node: ast.AST) -> None:
        self.plan.doubt(f"{self.plan.line(node)} would get a tracer, and may need a concrete value")

    def use(self, node: ast.expr) -> None:
        plan, above = self.plan, syntax.parent(node)
        if getattr(above, "test", None) is node or isinstance(above, ast.BoolOp | ast.Slice):
            if self.abstract:
                raise Decline
        elif isinstance(above, ast.Compare):
            if isinstance(above.ops[0], ast.Is | ast.IsNot) or not self.abstract:
                return
            if kinds.operands(plan, above) is None:
                raise Decline
            self.result(above)
        elif isinstance(above, ast.BinOp | ast.UnaryOp):
            sides = [side for side in ast.iter_child_nodes(above) if isinstance(side, ast.expr)]
            others = [value for side in sides for value in kinds.values(plan, side)]
            if isinstance(above.op, ast.Not) or any(map(_is_sequence, others)):
                raise Decline
            counting = isinstance(above.op, ast.Add | ast.Sub | ast.USub | ast.Invert)
            truths = others and all(kinds.dtype_of(value) == "bool" for value in others)
            if counting and truths and not kinds.always_traced(plan, node):
                plan.doubt(f"{syntax.brief(above)} is arithmetic in Python, but logic in JAX")
            self.result(above)
        elif isinstance(above, ast.AugAssign):
            self.follow(above.target)
        elif isinstance(above, ast.Attribute):
            self.attribute(node, above)
        elif isinstance(above, ast.Call | ast.keyword):
            self.lost(node)
        elif isinstance(above, ast.List):
            self.follow(above)
        else:
            self.subscript_or_store(node, above)

    def subscript_or_store(self, node: ast.expr, above: ast.AST) -> None:
        plan = self.plan
        above = syntax.parent(above) if isinstance(above, ast.Tuple) else above
        if isinstance(above, ast.Subscript):
            indexed = above.value
            if indexed is node:
                if isinstance(above.ctx, ast.Load):
                    self.result(above)
            elif not syntax.at_base(above) and not kinds.numeric(plan, indexed):
                self.unsure(node)
            elif kinds.is_numpy(plan, indexed):
                self.result(above)
        elif isinstance(above, ast.Assign) and isinstance(above.targets[0], ast.Tuple):
            for target in above.targets[0].elts:
                self.follow(target)
        elif isinstance(above, ast.Assign) and isinstance(above.targets[0], ast.Subscript):
            if not kinds.numeric(plan, above.targets[0].value):
                self.unsure(node)
        elif isinstance(above, ast.IfExp):
            self.result(above)
        elif isinstance(above, ast.For | ast.comprehension):
            self.follow(above.target)
        elif isinstance(above, ast.ListComp | ast.GeneratorExp):
            self.follow(above)
        elif not (isinstance(above, ast.Dict) and self.is_only_returned(above)):
            self.unsure(node)

    def is_only_returned(self, node: ast.expr) -> bool:
        flow = Flow(self.plan, node)
        return not flow.ends and not flow.lost

    def attribute(self, node: ast.expr, above: ast.Attribute) -> None:
        method = syntax.method_call(node)
        name = f"jax.Array.{above.attr}"
        if above.attr in kinds.METADATA:
            return
        # Called for its effect, as `sort` is, it would now have none.
        if name in NEED_NUMBERS or (method and isinstance(syntax.parent(method[1]), ast.Expr)):
            raise Decline
        if method and (name in CONVERSIONS or tables.jax_function(name)):
            self.result(method[1])
        elif above.attr in ("T", "mT", "real", "imag"):
            self.result(above)
        elif above.attr != "at":
            self.unsure(node)

    def argument(self, node: ast.expr, call: ast.Call) -> None:
        plan = self.plan
        name = kinds.callee(plan, call)
        known = kinds.jax_function(plan, name)
        if name in NEED_NUMBERS or call.func is node:
            raise Decline
        if known is not None:
            parameter = parameter_of(node, call, known, name.startswith("jax.Array."))
            fixed = {*known.concrete, *known.concrete_scalar}
            if parameter in fixed:
                raise Decline
            if not name.startswith("jax."):
                self.result(call)
        elif name in CONVERSIONS or name.startswith("math."):
            self.result(call)
        elif name != "builtins.len" and not name.startswith("jax."):
            self.unsure(node)


def parameter_of(node: ast.expr, call: ast.Call, known: tables.JaxFunction, method: bool) -> str:
    if node not in call.args:
        return next((k.arg or "" for k in call.keywords if k.value is node), "")
    names = (
        known.parameters[1:] if method and known.parameters[:1] == ("self",) else known.parameters
    )
    position = call.args.index(node)
    variadic = next((n for n in names[: position + 1] if n.startswith("*")), "")
    return variadic or (names[position] if position < len(names) else "")


def _is_sequence(value: object) -> bool:
    return isinstance(value, Seq) or isinstance(getattr(value, "value", None), str)
