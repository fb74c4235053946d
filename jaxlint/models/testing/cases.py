"""Calls a test as its runner would: once for each sort of case, with its fixtures and set-up."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.engine.core import generators
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import NUMERIC, constant, element, host_type
from jaxlint.engine.semantics import calls, objects, parameters
from jaxlint.engine.semantics.modules import global_name, module_at
from jaxlint.models.python.records import fields_of
from jaxlint.models.python.signatures import underlying
from jaxlint.models.registry import external, is_a
from jaxlint.models.testing.marks import EXCUSING, FIXTURE, MARK, MARKS, PARAMETERS, options_of
from jaxlint.project.nodes import per_node
from jaxlint.values import (
    UNKNOWN,
    Array,
    Class,
    Confidence,
    Const,
    Descriptor,
    Dict,
    Function,
    Instance,
    Native,
    Obscured,
    Partial,
    Seq,
    Value,
    unseen_field,
)

# No test is run more often than this.
MAX_CASES = 200
_SET_UP = ("setUpClass", "setup_class", "setUp", "setup_method")
# Arguments by name, by position, or under a fixture for its `request.param`.
Case = dict[str | int | Instance, Value]


class Test(NamedTuple):
    # What the test's name is bound to, and the function at the bottom of that.
    value: Value
    function: Function
    owner: Class | None


def cases_of(frame: Frame, test: Test) -> list[Case]:
    """Every sort of value of every parameter occurs, but not in every combination."""
    axes = [_distinct(axis) for axis in _axes(frame, test)]
    count = min(max(map(len, axes), default=1), MAX_CASES)
    return [
        {key: value for axis in axes if axis for key, value in axis[row % len(axis)].items()}
        for row in range(count)
    ]


def sorts_in(case: Case) -> set[object]:
    return {(key, _sort(value, 0)) for key, value in case.items()}


def call_test(frame: Frame, test: Test, case: Case) -> None:
    run, node = frame.run, test.function.node
    marks = _marks(frame, test)
    if any(constant(mark.fields["name"]) in EXCUSING for mark in marks):
        run.context = run.context._replace(catching=frozenset({"Exception"}))
    instance = None
    if test.owner is not None:
        instance = Instance(test.owner, {}, run.clock)
        instance.fallback = unseen_field
        if objects.class_attribute(frame, test.owner, "skipTest") is None:
            # Every library's base for tests has it from unittest.
            instance.fields["skipTest"] = external("unittest.TestCase.skipTest")
        for mark in marks:
            instance.fields |= {str(k): v for k, v in options_of(mark).items() if k == "variant"}
    session = _Fixtures(frame, test, instance, case)
    session.set_up()
    callee = objects.method(frame, node, instance, test.function.name) if instance else test.value
    positional = [value for key, value in case.items() if isinstance(key, int)]
    names = _parameters(test.function, test.owner is not None)
    optional = parameters.default_nodes(node.args)
    wanted = [n for n in names[len(positional) :] if n in case or n not in optional]
    kwargs = {name: session.value(name, test.function) for name in wanted}
    if node.args.kwarg:
        kwargs |= {key: value for key, value in case.items() if isinstance(key, str)}
    # A decorator that is out of sight has supplied the arguments, and calls the test all the same.
    while isinstance(callee, Obscured) or isinstance(getattr(callee, "function", 0), Obscured):
        callee = _unobscured(callee)
    site = Call(frame, node, positional, kwargs)
    generators.advance(run, calls.call(callee or UNKNOWN, site))


def _unobscured(value: Value | None) -> Value | None:
    if isinstance(value, Partial) and isinstance(value.function, Obscured):
        return Partial(value.function.function, value.args, value.kwargs, value.kind)
    return value.function if isinstance(value, Obscured) else None


class _SharedFixtures(dict[tuple[object, ...], Value]):
    """Those that outlast a test, by the parameters that they were made with."""


class _Fixtures:
    """The fixtures of one call of a test, each made once."""

    def __init__(self, frame: Frame, test: Test, instance: Instance | None, case: Case) -> None:
        self._frame, self._test, self._instance, self._case = frame, test, instance, case
        self._made: dict[Instance, Value] = {}

    def set_up(self) -> None:
        frame, instance, node = self._frame, self._instance, self._test.function.node
        for name in _SET_UP if instance else ():
            method = objects.method(frame, node, instance, name) if instance else None
            if isinstance(method, Partial) and isinstance(underlying(method)[0], Function):
                calls.call(method, Call(frame, node, [], rest=UNKNOWN))
        for fixture in _automatic(frame, self._test):
            self._make(fixture)

    def value(self, name: str, user: Function, making: Instance | None = None) -> Value:
        if name in self._case:
            return self._case[name]
        if name == "request":
            given = {"param": self._case[making]} if making and making in self._case else {}
            request = Instance(external("pytest.FixtureRequest"), given, self._frame.run.clock)
            request.fields["getfixturevalue"] = Native(
                lambda call: self.value(str(constant(call.arg(0))), user)
            )
            return request
        fixture = find_fixture(self._frame, self._test, name, making)
        return self._make(fixture) if fixture else UNKNOWN

    def _make(self, fixture: Instance) -> Value:
        shared = self._frame.run.notes(_SharedFixtures)
        key = (
            fixture,
            *(id(value) for one, value in self._case.items() if isinstance(one, Instance)),
        )
        is_shared = constant(fixture.fields.get("scope")) in ("session", "package", "module")
        if is_shared and key in shared:
            return shared[key]
        if fixture not in self._made:
            self._made[fixture] = UNKNOWN
            function = underlying(fixture.fields["function"])[0]
            if isinstance(function, Function):
                receiver: list[Value] = [self._instance or UNKNOWN] * _is_method(function)
                names = _parameters(function, bool(receiver))
                kwargs = {name: self.value(name, function, fixture) for name in names}
                site = Call(self._frame, function.node, receiver, kwargs)
                result = calls.call(fixture.fields["function"], site)
                yields = isinstance(result, Seq) and _yields(function.code)
                self._made[fixture] = (
                    element(result) if yields and isinstance(result, Seq) else result
                )
                if is_shared and self._frame.run.ceiling is Confidence.OBSERVED:
                    shared[key] = self._made[fixture]
        return self._made[fixture]


@per_node
def _yields(function: ast.AST) -> bool:
    return any(isinstance(node, ast.Yield) for node in ast.walk(function))


def find_fixture(
    frame: Frame, test: Test, name: str, overriding: Instance | None = None
) -> Instance | None:
    """The nearest of that name: in the test's class, its module, then each `conftest.py` above."""
    run = frame.run
    owners = [base for base in (test.owner.mro if test.owner else ()) if isinstance(base, Class)]
    paths = [run.path, *(p for p in run.index.graph.runs_first(run.path) if p.endswith("test.py"))]

    def candidates() -> Iterator[Value | None]:
        yield from (owner.attributes.get(name) for owner in owners)
        for path in paths:
            yield global_name(run, module_at(run, path), name)
        for value in frame.scope.vars.values():
            if isinstance(value, Instance) and constant(value.fields.get("name")) == name:
                yield value

    found = (one for one in candidates() if one is not overriding and is_a(one, FIXTURE))
    return next((one for one in found if isinstance(one, Instance)), None)


def _automatic(frame: Frame, test: Test) -> Iterator[Instance]:
    owners = [base for base in (test.owner.mro if test.owner else ()) if isinstance(base, Class)]
    for names in [frame.scope.vars, *(owner.attributes for owner in reversed(owners))]:
        for value in list(names.values()):
            is_fixture = isinstance(value, Instance) and is_a(value, FIXTURE)
            if is_fixture and isinstance(value, Instance) and constant(value.fields.get("autouse")):
                yield value


def _marks(frame: Frame, test: Test) -> list[Instance]:
    holders = [test.function.attributes, test.owner.attributes if test.owner else {}]
    listed = [names.get(MARKS) for names in (*holders, frame.scope.vars)]
    marks = [m for one in listed for m in (one.items if isinstance(one, Seq) else [one])]
    return [mark for mark in marks if isinstance(mark, Instance) and is_a(mark, MARK)]


def _axes(frame: Frame, test: Test) -> Iterator[list[Case]]:
    given: set[object] = set()
    for mark in _marks(frame, test):
        kind, arguments = constant(mark.fields["name"]), getattr(mark.fields["args"], "items", [])
        if kind == "parametrize":
            axis = _parametrized(frame, test, mark, *arguments)
            given.update(*axis[:1])
            yield axis
        elif kind in ("parameters", "named_parameters"):
            yield [_absl_case(row, kind != "parameters") for row in arguments[0].members]
    pending = [*_automatic(frame, test)]
    names = _parameters(test.function, test.owner is not None)
    pending += filter(None, (find_fixture(frame, test, n) for n in names if n not in given))
    for fixture in pending:
        if isinstance(cases := fixture.fields.get("cases"), Seq) and fixture not in given:
            yield [{fixture: values[0]} for row in cases.members if (values := _values(row, 1))]
        function = underlying(fixture.fields["function"])[0]
        for name in (
            _parameters(function, _is_method(function)) if isinstance(function, Function) else ()
        ):
            used = None if name in given else find_fixture(frame, test, name, fixture)
            pending += [used] if used and used not in pending else []


def _parametrized(
    frame: Frame, test: Test, mark: Instance, names: Value, rows: Value
) -> list[Case]:
    listed = constant(names, ())
    listed = listed.replace(",", " ").split() if isinstance(listed, str) else listed
    indirect = constant(options_of(mark).get("indirect"), False)
    routed = listed if indirect is True else indirect or ()
    keys = [(name in routed and find_fixture(frame, test, name)) or name for name in listed]
    single = len(keys) == 1 and isinstance(names, Const)
    values = (_values(row, 1 if single else 0) for row in getattr(rows, "members", ()))
    return [
        dict(zip(keys, row if len(row) == len(keys) else [UNKNOWN] * len(keys), strict=True))
        for row in values
        if row
    ]


def _values(row: Value, single: int) -> list[Value]:
    """A case's values; none for a case that is expected to fail."""
    if isinstance(row, Instance) and is_a(row, PARAMETERS):
        excused = constant(row.fields["excused"])
        return [] if excused else _values(row.fields["values"], 0)
    if single:
        return [row]
    if isinstance(row, Instance) and fields_of(row.cls):
        return list(row.fields.values())
    return row.items if isinstance(row, Seq) and row.items else [UNKNOWN]


def _absl_case(row: Value, named: bool) -> Case:
    if isinstance(row, Dict):
        return {k: v for k, v in row.entries.items() if isinstance(k, str) and k != "testcase_name"}
    if isinstance(row, Seq):
        return dict(enumerate(row.items[named:]))
    return {} if named or row is UNKNOWN else {0: row}


def _distinct(axis: list[Case]) -> list[Case]:
    """Cases that differ only in their numbers take the same paths, near enough."""
    sorts = {tuple(_sort(value, 0) for value in case.values()): case for case in reversed(axis)}
    return list(reversed(sorts.values()))


def _sort(value: Value, depth: int) -> object:
    if isinstance(value, Array) or host_type(value) in NUMERIC - {"bool"}:
        return type(value), constant(value) == 0
    if isinstance(value, Const):
        return value.value
    if isinstance(value, (Seq, Dict, Instance)):
        parts = list(value.fields.values()) if isinstance(value, Instance) else value.members
        inner = frozenset(_sort(part, depth + 1) for part in parts) if depth < 2 else None
        return getattr(value, "cls", type(value)), inner
    return value.node if isinstance(value, Function) else value


def _is_method(function: Value) -> bool:
    owner = function.owner if isinstance(function, Function) else None
    return owner is not None and not isinstance(
        owner.attributes.get(getattr(function, "name", "")), Descriptor
    )


def _parameters(function: Function, is_method: bool) -> list[str]:
    return [parameter.arg for parameter in parameters.named(function.node.args)][is_method:]
