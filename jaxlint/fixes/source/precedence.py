"""How operators are written, and where moved text needs parentheses."""

from __future__ import annotations

import ast
import warnings

from jaxlint.fixes.source import syntax

# How tightly each kind of expression binds.
BARE, ARGUMENT, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT = range(10)
SUM, PRODUCT, SIGN, POWER, ATOM = range(10, 15)

_OPERATORS: dict[type[ast.AST], int] = {
    ast.Or: OR,
    ast.And: AND,
    ast.Not: NOT,
    ast.BitOr: BIT_OR,
    ast.BitXor: BIT_XOR,
    ast.BitAnd: BIT_AND,
    ast.Pow: POWER,
    **dict.fromkeys((ast.LShift, ast.RShift), SHIFT),
    **dict.fromkeys((ast.Add, ast.Sub), SUM),
    **dict.fromkeys((ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod), PRODUCT),
    **dict.fromkeys((ast.Invert, ast.UAdd, ast.USub), SIGN),
}
SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.FloorDiv: "//",
    ast.Mod: "%", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip


def of_operator(operator: ast.AST) -> int:
    return _OPERATORS[type(operator)]


def fitted(text: str, binding: int) -> str:
    """An expression, in parentheses unless it binds at least this tightly."""
    return text if _binding(text) >= binding else f"({text})"


def _binding(text: str) -> int:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            node = ast.parse(text, mode="eval").body
    except SyntaxError:
        # It spans lines, or is an assignment expression.
        return BARE
    if syntax.start(node) > (1, 0):
        return ATOM
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.UnaryOp):
        return of_operator(node.op)
    if isinstance(node, ast.Compare):
        return COMPARISON
    if isinstance(node, ast.Tuple):
        return ATOM if not node.elts or syntax.end(node.elts[-1]) < syntax.end(node) else BARE
    if syntax.integer(node) is not None:
        # `1.size` does not parse.
        return POWER
    return ARGUMENT if isinstance(node, ast.IfExp | ast.Lambda) else ATOM


def needed(node: ast.AST) -> int:
    """How tightly the text in a node's place must bind."""
    above = syntax.parent(node)
    if _is_parenthesised(node):
        return BARE
    if isinstance(above, ast.BinOp):
        own = of_operator(above.op)
        return own + ((node is above.left) == (own == POWER))
    if isinstance(above, ast.BoolOp | ast.UnaryOp):
        return of_operator(above.op) + isinstance(above, ast.BoolOp)
    if isinstance(above, ast.Compare | ast.Starred):
        return BIT_OR
    if isinstance(above, ast.IfExp | ast.comprehension | ast.FormattedValue):
        return OR
    if isinstance(above, ast.Attribute | ast.Subscript | ast.Await) and node is above.value:
        return ATOM
    return ATOM if isinstance(above, ast.Call) and node is above.func else ARGUMENT


def _is_parenthesised(node: ast.AST) -> bool:
    lines = syntax.source_of(node).lines
    (row, column), (end_row, end_column) = syntax.start(node), syntax.end(node)
    before, after = lines[row - 1].encode()[:column], lines[end_row - 1].encode()[end_column:]
    return before.rstrip().endswith(b"(") and after.lstrip().startswith(b")")
