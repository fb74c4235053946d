"""Print a traced value when it is computed, with `jax.debug.print`."""

from __future__ import annotations

import ast

from jaxlint.events import Event, HostEffect
from jaxlint.fixes.facts import kinds
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.source import syntax


def repair(event: Event, plan: Plan) -> None:
    statement = syntax.statement(plan.site)
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call) or kinds.external(plan, call.func) != "builtins.print":
        raise Decline
    separator = getattr(syntax.keyword(call, "sep") or ast.Constant(" "), "value", None)
    if {k.arg for k in call.keywords} - {"sep", "flush"} or syntax.is_spread(call):
        raise Decline
    if not isinstance(separator, str):
        raise Decline
    values: list[str] = []
    template = _escaped(separator).join(_template(plan, node, values) for node in call.args)
    given = ", ".join([plan.string(template, call), *values])
    plan.replace(call, f"{plan.name('jax.debug.print', call)}({given})")
    plan.message = "print with `jax.debug.print`"
    plan.same = Same.ALWAYS
    if isinstance(event, HostEffect):
        plan.doubt("it will print on every call, through a callback that slows the function")


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _template(plan: Plan, node: ast.expr, values: list[str]) -> str:
    """The format string for one argument of `print`. What it formats is added to `values`."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return _escaped(node.value)
    if isinstance(node, ast.JoinedStr):
        return "".join(_template(plan, part, values) for part in node.values)
    if isinstance(node, ast.FormattedValue):
        pieces = getattr(node.format_spec, "values", [])
        if not all(isinstance(piece, ast.Constant) for piece in pieces):
            raise Decline
        conversion = f"!{chr(node.conversion)}" if node.conversion >= 0 else ""
        values.append(_value(plan, node.value, ast.unparse(node.value)))
        return "{" + conversion + "".join(f":{piece.value}" for piece in pieces) + "}"
    values.append(_value(plan, node, plan.text(node)))
    return "{}"


def _value(plan: Plan, node: ast.expr, text: str) -> str:
    # Text that was formatted from a tracer already holds its repr.
    if any(kinds.dtype_of(value) == "str" for value in kinds.values(plan, node)) and any(
        kinds.traced(plan, inner) for inner in ast.walk(node)
    ):
        raise Decline
    if not kinds.numeric(plan, node):
        plan.doubt(f"{syntax.brief(node)} must be an array or a number")
    return f"({text})" if isinstance(node, ast.Tuple) and not text.startswith(("(", "\0")) else text
