"""Changes to the keywords of one call, made with libcst so that its layout and comments stay."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TypeVar

import libcst as cst

from jaxlint.diagnostics import Step
from jaxlint.fixes.plan import steps as actions

Item = TypeVar("Item", cst.Arg, cst.BaseElement)
Whitespace = cst.BaseParenthesizableWhitespace

MODULE = cst.Module([])
TIGHT = cst.SimpleWhitespace("")
SPACE = cst.SimpleWhitespace(" ")


def rewritten(text: str, steps: Sequence[Step]) -> str | None:
    """An expression's text after some steps, or None if libcst would not keep it as it is."""
    try:
        # In parentheses it may span lines.
        node = cst.parse_expression(f"({text})")
        node = node.with_changes(lpar=node.lpar[1:], rpar=node.rpar[:-1])
        if MODULE.code_for_node(node) != text:
            return None
        for step in steps:
            if step.action == actions.PARTIAL:
                node = cst.Call(cst.parse_expression(step.text), [cst.Arg(node)])
        for step in steps:
            if step.action != actions.PARTIAL:
                node = _changed(cst.ensure_type(node, cst.Call), step)
        return MODULE.code_for_node(node)
    except (cst.ParserSyntaxError, cst.CSTValidationError, ValueError, RecursionError):
        return None


def _changed(call: cst.Call, step: Step) -> cst.Call:
    name, _, text = step.text.partition("=")
    value = cst.parse_expression(f"({text})")
    value = value.with_changes(lpar=value.lpar[1:], rpar=value.rpar[:-1])
    old = next((arg for arg in call.args if arg.keyword and arg.keyword.value == name), None)
    if old is None:
        return call if step.action == actions.RETRACT else _with_keyword(call, name, value)
    new: cst.BaseExpression | None = value
    if step.action == actions.EXTEND:
        new = _extended(old.value, value)
    elif step.action == actions.RETRACT:
        new = _retracted(old.value, ast.literal_eval(text))
    if new is None:
        return _without(call, old)
    return call.with_changes(args=[a.with_changes(value=new) if a is old else a for a in call.args])


def _with_keyword(call: cst.Call, name: str, value: cst.BaseExpression) -> cst.Call:
    new = cst.Arg(value, cst.Name(name), cst.AssignEqual(TIGHT, TIGHT))
    args = list(call.args)
    if not args:
        return call.with_changes(args=[new])
    last = args[-1]
    if isinstance(last.value, cst.GeneratorExp) and not last.value.lpar:
        generator = last.value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        last = last.with_changes(value=generator)
    gap = _gap(args, call.whitespace_before_args)
    # What lies before the closing parenthesis is held by the last comma, or else by the argument.
    closing = last.whitespace_after_arg
    if isinstance(last.comma, cst.Comma) and last.comma.whitespace_after.empty is False:
        closing = last.comma.whitespace_after
    gap, closing = _keeping_comment(gap, closing)
    args[-1] = last.with_changes(comma=cst.Comma(whitespace_after=gap), whitespace_after_arg=TIGHT)
    comma = cst.Comma() if isinstance(last.comma, cst.Comma) else cst.MaybeSentinel.DEFAULT
    new = new.with_changes(comma=comma, whitespace_after_arg=closing)
    return call.with_changes(args=[*args, new])


def _gap(items: Sequence[Item], opening: Whitespace) -> Whitespace:
    """The space to put before one more item: a new line if the last one has its own."""
    comma = items[-2].comma if len(items) > 1 else None
    before = comma.whitespace_after if isinstance(comma, cst.Comma) else opening
    if isinstance(before, cst.ParenthesizedWhitespace):
        return before.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=[])
    return SPACE


def _keeping_comment(gap: Whitespace, closing: Whitespace) -> tuple[Whitespace, Whitespace]:
    """Leave a comment that follows the last item on that item's line."""
    if isinstance(gap, cst.ParenthesizedWhitespace) and isinstance(closing, type(gap)):
        gap = gap.with_changes(first_line=closing.first_line)
        closing = closing.with_changes(first_line=cst.TrailingWhitespace())
    return gap, closing


def _extended(old: cst.BaseExpression, item: cst.BaseExpression) -> cst.BaseExpression:
    if isinstance(old, cst.Name) and old.value == "None":
        return item
    if not isinstance(old, cst.Tuple | cst.List | cst.Set):
        literal = isinstance(old, cst.SimpleString | cst.Integer | cst.UnaryOperation)
        first = cst.Element(old.with_changes(lpar=[], rpar=[])) if literal else None
        return cst.Tuple([first or cst.StarredElement(old), cst.Element(item)])
    elements = list(old.elements)
    if not elements:
        return old.with_changes(elements=[cst.Element(item)])
    left, right = _brackets(old)
    last = elements[-1]
    gap, closing = _keeping_comment(_gap(elements, left.whitespace_after), right.whitespace_before)
    elements[-1] = last.with_changes(comma=cst.Comma(whitespace_after=gap))
    trailing = isinstance(last.comma, cst.Comma) and (len(elements) > 1 or gap is not SPACE)
    elements.append(cst.Element(item, cst.Comma() if trailing else cst.MaybeSentinel.DEFAULT))
    extended = old.with_deep_changes(right, whitespace_before=closing)
    return extended.with_changes(elements=elements)


def _brackets(
    node: cst.Tuple | cst.List | cst.Set,
) -> tuple[
    cst.LeftParen | cst.LeftSquareBracket | cst.LeftCurlyBrace,
    cst.RightParen | cst.RightSquareBracket | cst.RightCurlyBrace,
]:
    if isinstance(node, cst.Tuple):
        return node.lpar[-1], node.rpar[0]
    return (
        (node.lbracket, node.rbracket) if isinstance(node, cst.List) else (node.lbrace, node.rbrace)
    )


def _retracted(old: cst.BaseExpression, item: object) -> cst.BaseExpression | None:
    if not isinstance(old, cst.Tuple | cst.List | cst.Set):
        return None if _literal(old) == item else old
    elements = list(old.elements)
    for element in old.elements:
        if _literal(element.value) == item:
            elements = _dropped(elements, element)
    if not elements:
        _check_no_comment(old)
        return None
    if isinstance(old, cst.Tuple) and len(elements) == 1:
        elements = [elements[0].with_changes(comma=cst.Comma())]
    return old.with_changes(elements=elements)


def _literal(node: cst.BaseExpression) -> object:
    return ast.literal_eval(MODULE.code_for_node(node))


def _dropped(items: list[Item], item: Item) -> list[Item]:
    """Items without one of them. Its comments go to the item before it."""
    index = next(i for i, other in enumerate(items) if other is item)
    kept = items[:index] + items[index + 1 :]
    if index and (index == len(kept) or "#" in MODULE.code_for_node(item)):
        previous = kept[index - 1]
        _check_no_comment(previous.comma)
        kept[index - 1] = previous.with_changes(comma=item.comma)
        if isinstance(item, cst.Arg):
            closing = item.whitespace_after_arg
            kept[index - 1] = kept[index - 1].with_changes(whitespace_after_arg=closing)
    else:
        _check_no_comment(item)
    return kept


def _check_no_comment(node: cst.CSTNode | cst.MaybeSentinel) -> None:
    if isinstance(node, cst.CSTNode) and "#" in MODULE.code_for_node(node):
        raise ValueError("a comment would be lost")


def _without(call: cst.Call, argument: cst.Arg) -> cst.Call:
    return call.with_changes(args=_dropped(list(call.args), argument))
