"""The decorators and helpers of pytest, unittest and absl, which say how a test is to be called."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant, options
from jaxlint.engine.semantics.items import iterate
from jaxlint.models.python import managers
from jaxlint.models.python.signatures import underlying
from jaxlint.models.registry import ALIASES, family, is_a, made, model, under
from jaxlint.values import (
    NEVER,
    UNKNOWN,
    Class,
    Const,
    Dict,
    Function,
    Instance,
    Native,
    Obscured,
    Seq,
    Value,
    Wrap,
)

FIXTURE, MARK, PARAMETERS = "pytest.Fixture", "pytest.Mark", "pytest.ParameterSet"
# Where a function, a class or a module keeps its marks.
MARKS = "pytestmark"
# A mark with one of these names says that the test may fail, or is not run.
EXCUSING = frozenset({"xfail", "skip", "expectedFailure"})
_ABSL = "absl.testing.parameterized"

ALIASES["parameterized.parameterized.expand"] = f"{_ABSL}.parameters"


def marked(call: Call, target: Value, mark: Instance) -> Value:
    holder = target if isinstance(target, Class) else underlying(target)[0]
    if isinstance(holder, (Class, Function)):
        earlier = holder.attributes.get(MARKS)
        marks = earlier.items if isinstance(earlier, Seq) else []
        holder.attributes[MARKS] = call.frame.seq("list", [*marks, mark])
    return target


def mark(call: Call, name: str, *args: Value, **options: Value) -> Instance:
    frame = call.frame
    arguments = frame.seq("tuple", [])
    # A table of cases may be larger than a container otherwise holds.
    arguments.items = list(args)
    return made(call, MARK, name=Const(name), args=arguments, options=frame.dict(dict(options)))


def _is_test(value: Value) -> bool:
    return isinstance(value, (Function, Class, Wrap, Obscured))


@family("pytest.mark")
def _mark(call: Call) -> Value:
    name = call.name.split(".")[2]
    if len(call.values) == 1 and _is_test(call.arg(0)):
        return marked(call, call.arg(0), mark(call, name))
    if name == "parametrize" or (name == "fast" and call.args[1:]):
        names, rows = call.arg(0, "argnames"), call.arg(1, "argvalues")
        cases = iterate(call.frame, call.node, rows)
        return mark(call, "parametrize", names, cases, **call.kwargs)
    return mark(call, name, *call.args, **call.kwargs)


@model(f"{MARK}.__call__")
def _apply_mark(call: Call) -> Value:
    own = call.arg(0)
    return marked(call, call.arg(1), own) if isinstance(own, Instance) else UNKNOWN


@model(*under("unittest", "expectedFailure skip"))
def _unittest_mark(call: Call) -> Value:
    own = mark(call, call.word)
    return marked(call, call.arg(0), own) if _is_test(call.arg(0)) else own


@model(*under("unittest", "skipIf skipUnless"))
def _conditional_skip(call: Call) -> Value:
    return mark(call, "skipif")


@model("pytest.param")
def _parameter_set(call: Call) -> Value:
    marks = call.kwargs.get("marks")
    listed = marks.members if isinstance(marks, Seq) else [marks] if marks else []
    excused = any(_name_of(option) in (*EXCUSING, "") for one in listed for option in options(one))
    return made(call, PARAMETERS, values=Seq("tuple", call.args, call.rest), excused=Const(excused))


def _name_of(value: Value) -> str:
    if isinstance(value, Instance) and is_a(value, MARK):
        return str(constant(value.fields["name"]))
    return str(getattr(value, "name", "")).rpartition(".")[2]


@model("pytest.fixture")
def _fixture(call: Call) -> Value:
    def decorate(inner: Call) -> Value:
        params = call.kwargs.get("params")
        cases = {"cases": iterate(call.frame, call.node, params)} if params else {}
        return made(inner, FIXTURE, **call.kwargs, **cases, function=inner.arg(0))

    return decorate(call) if call.args and _is_test(call.args[0]) else Native(decorate)


@model(*under(_ABSL, "parameters named_parameters"))
def _absl_parameters(call: Call) -> Value:
    """Each case is a tuple of arguments, a dict of keywords, or one value."""
    cases = Seq("tuple", call.args, call.rest)
    only = call.args[0] if len(call.args) == 1 else None
    if isinstance(only, Seq) and only.type != "tuple":
        cases = iterate(call.frame, call.node, only)
    return mark(call, call.word, cases)


@model(f"{_ABSL}.product")
def _absl_product(call: Call) -> Value:
    axes = [mark(call, "parameters", iterate(call.frame, call.node, one)) for one in call.args]
    for name, values in call.kwargs.items():
        axes.append(mark(call, "parametrize", Const(name), iterate(call.frame, call.node, values)))

    def decorate(inner: Call) -> Value:
        for axis in axes:
            marked(inner, inner.arg(0), axis)
        return inner.arg(0)

    return Native(decorate)


@model(*under("pytest", "skip xfail fail"), "unittest.TestCase.skipTest")
def _leave(call: Call) -> Value:
    """Behind an undecided test, it may be there to spare this very case a known failure."""
    if call.frame.run.context.undecided:
        call.frame.run.lower_ceiling()
    return NEVER


@model("pytest.raises")
def _raises(call: Call) -> Value:
    managers.expect_exception(call)
    return managers.expecting()


def options_of(one: Instance) -> dict[object, Value]:
    given = one.fields["options"]
    return given.entries if isinstance(given, Dict) else {}
