"""Comprehensions and generator expressions, which run at once."""

from __future__ import annotations

import ast
from collections.abc import Callable

from jaxlint.engine.core import generators
from jaxlint.engine.core.frame import Frame, evaluates
from jaxlint.engine.core.heap import append, set_entry
from jaxlint.engine.core.lattice import element
from jaxlint.engine.core.state import OutOfBudget
from jaxlint.engine.semantics.assignment import assign
from jaxlint.engine.semantics.conditions import enter_doubt, test
from jaxlint.engine.semantics.items import iterate
from jaxlint.engine.semantics.loops import unrolled
from jaxlint.engine.semantics.narrowing import narrow
from jaxlint.values import Confidence, Scope, Value

_TYPES = {ast.ListComp: "list", ast.SetComp: "set", ast.GeneratorExp: "iter"}


@evaluates(ast.ListComp, ast.SetComp, ast.GeneratorExp)
def _sequence(frame: Frame, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Value:
    result = frame.seq(_TYPES[type(node)], [])
    inner = _nested(frame)
    first = frame.eval(node.generators[0].iter)
    marks = [len(frame.run.events)]

    def add() -> None:
        append(inner, None, result, inner.eval(node.elt))
        marks.append(len(frame.run.events))

    _generate(inner, node.generators, add, first)
    return generators.defer(frame.run, result, marks) if result.type == "iter" else result


@evaluates(ast.DictComp)
def _dict(frame: Frame, node: ast.DictComp) -> Value:
    result = frame.dict({})
    inner = _nested(frame)

    def add() -> None:
        set_entry(inner, node, result, inner.eval(node.key), inner.eval(node.value))

    _generate(inner, node.generators, add)
    return result


def _nested(frame: Frame) -> Frame:
    scope = Scope(frame.scope.module, frame.scope, frame.run.clock)
    return Frame(frame.run, scope, frame.function)


def _generate(
    frame: Frame,
    clauses: list[ast.comprehension],
    add: Callable[[], None],
    first: Value | None = None,
) -> None:
    run = frame.run
    run.steps -= 1
    if run.steps < 0:
        raise OutOfBudget
    if not clauses:
        add()
        return
    clause, before = clauses[0], run.context
    source = iterate(frame, clause.iter, first or frame.eval(clause.iter), lazy=True)
    items = unrolled(source)
    if items is None:
        run.doubt(Confidence.OBSERVED)
    if run.context.trace is None and (items is None or len(items) > 2):
        run.context = run.context._replace(repeated=True)
    start, wraps = run.context, len(run.wraps)

    def step(item: Value) -> None:
        generators.advance(run, source, 1)
        assign(frame, clause.target, item)
        if all(_passes(frame, condition) for condition in clause.ifs):
            _generate(frame, clauses[1:], add)
        run.context = start

    for item in [element(source)] if items is None else items:
        step(item)
    if items is None and start.trace is None and len(run.wraps) > wraps:
        # A second step shows whether that transform is applied anew each time.
        step(element(source))
    run.context = before
    generators.advance(run, source)


def _passes(frame: Frame, condition: ast.expr) -> bool:
    outcome, value = test(frame, condition)
    if outcome is None:
        enter_doubt(frame, value)
        narrow(frame, condition, True)
    return outcome is not False
