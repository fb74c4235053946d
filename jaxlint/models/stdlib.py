"""The parts of the standard library that carry functions or values towards a trace."""

from __future__ import annotations

import ast
import math

from jaxlint.engine import calls, objects
from jaxlint.engine.comparisons import compare
from jaxlint.engine.exceptions import BOOL_ERROR, CONCRETIZATION_ERROR, INTEGER_ERROR
from jaxlint.engine.expressions import extend
from jaxlint.engine.frame import Call, Frame
from jaxlint.engine.heap import set_entry
from jaxlint.engine.items import get_item, iterate
from jaxlint.engine.lattice import (
    NUMERIC,
    constant,
    element,
    first_tracer,
    from_constant,
    host_result,
    host_type,
)
from jaxlint.engine.loops import unrolled
from jaxlint.engine.operators import binary
from jaxlint.events import HostEffect, Use
from jaxlint.models.builtin_functions import COUNTER
from jaxlint.models.registry import (
    ALIASES,
    CONSTANTS,
    PLAIN_RECORDS,
    family,
    made,
    model,
    under,
    words,
)
from jaxlint.values import (
    ABSTRACT,
    FLOAT,
    INT,
    NUMBER,
    STAGED,
    UNKNOWN,
    Const,
    Dict,
    Function,
    Instance,
    Native,
    Partial,
    Seq,
    Tracer,
    Value,
)

MODULES = words(
    "abc collections contextlib copy dataclasses enum functools inspect itertools math numbers"
    " operator os time types typing"
)

ALIASES["typing_extensions"] = "typing"
CONSTANTS.update({f"math.{name}": Const(getattr(math, name)) for name in ("pi", "e", "tau", "inf")})
CONSTANTS["math.nan"] = FLOAT

_ON_INTEGERS = frozenset({"factorial", "comb", "perm", "gcd", "lcm", "isqrt"})
_OPERATORS = {
    "add": ast.Add,
    "sub": ast.Sub,
    "mul": ast.Mult,
    "truediv": ast.Div,
    "matmul": ast.MatMult,
    "and_": ast.BitAnd,
    "or_": ast.BitOr,
}
_COMPARISONS = {
    "lt": ast.Lt,
    "le": ast.LtE,
    "gt": ast.Gt,
    "ge": ast.GtE,
    "eq": ast.Eq,
    "ne": ast.NotEq,
}


@family("math", "cmath")
def _math(call: Call) -> Value:
    name = call.name.rpartition(".")[2]
    for position, value in enumerate(call.args):
        tracer = first_tracer(value, ABSTRACT if name in _ON_INTEGERS else -1)
        if tracer is not None:
            raises = INTEGER_ERROR if name in _ON_INTEGERS else CONCRETIZATION_ERROR
            call.frame.need(
                call.node, tracer, Use.SCALAR, call.operand(position), raises, call.name
            )
            return UNKNOWN
    if (
        name in ("ceil", "floor")
        and isinstance(number := constant(call.get(0)), (int, float))
        and math.isfinite(number)
    ):
        return Const(getattr(math, name)(number))
    whole = name in _ON_INTEGERS or name in ("ceil", "floor", "trunc")
    return host_result(
        "bool" if name.startswith("is") and not whole else "int" if whole else "float", call.args
    )


@model("operator.index")
def _index(call: Call) -> Value:
    _require_index(call, 0)
    return call.arg(0) if host_type(call.arg(0)) == "int" else INT


def _require_index(call: Call, position: int) -> None:
    value, operand = call.arg(position), call.operand(position)
    if isinstance(value, Tracer) and value.kinds & ABSTRACT:
        call.frame.need(call.node, value, Use.SCALAR, operand, INTEGER_ERROR, call.name)


@model(*under("bisect", "bisect bisect_left bisect_right"))
def _bisect(call: Call) -> Value:
    tracer = first_tracer(Seq("tuple", call.args[:2]), ABSTRACT)
    if tracer is not None:
        operand = call.operand(int(tracer is call.arg(1)))
        call.frame.need(call.node, tracer, Use.BRANCH, operand, BOOL_ERROR, call.name)
    return INT


@model(*(f"operator.{name}" for name in (*_OPERATORS, *_COMPARISONS, "getitem")))
def _operator(call: Call) -> Value:
    name, left, right = call.name.rpartition(".")[2], call.arg(0), call.arg(1)
    if name in _OPERATORS:
        return binary(call.frame, call.node, _OPERATORS[name](), left, right)
    if name in _COMPARISONS:
        return compare(call.frame, call.node, _COMPARISONS[name](), left, right)
    return get_item(call.frame, call.node, left, right)


def host_state(call: Call, kind: str) -> None:
    """Report a read of the host's clock or random state that compiled code will not repeat."""
    trace = call.frame.run.context.trace
    while trace is not None and not trace.kind & STAGED:
        trace = trace.parent
    if trace is not None and call.frame.run.context.staging:
        call.frame.emit(call.node, HostEffect(kind, call.name))


@model(
    *under("random", "random uniform gauss randint randrange choice normalvariate shuffle sample")
)
def _random(call: Call) -> Value:
    host_state(call, "random")
    return UNKNOWN if call.name.endswith(("choice", "shuffle", "sample")) else NUMBER


@model(*under("time", "time time_ns perf_counter monotonic process_time"), "datetime.datetime.now")
def _time(call: Call) -> Value:
    host_state(call, "time")
    return UNKNOWN if call.name.endswith("now") else NUMBER


@model("functools.partial")
def partial(call: Call, kind: str = "partial") -> Value:
    if not call.args:
        return UNKNOWN
    return Partial(call.args[0], call.args[1:], call.kwargs, "open" if call.open else kind)


@model("functools.wraps", "functools.update_wrapper")
def _wraps(call: Call) -> Value:
    def update(wrapper: Value, wrapped: Value) -> Value:
        if isinstance(wrapper, Function):
            wrapper.attributes["__wrapped__"] = wrapped
        return wrapper

    if call.name.endswith("wraps"):
        return Native(lambda inner: update(inner.arg(0), call.arg(0)))
    return update(call.arg(0), call.arg(1))


@model(
    *under("functools", "cache lru_cache total_ordering"),
    *under("typing", "final override no_type_check runtime_checkable"),
    *under("jax", "named_call named_scope"),
    "abc.abstractmethod",
    "beartype.beartype",
    "enum.unique",
    "jax.profiler.annotate_function",
    "jaxtyping.jaxtyped",
    "typeguard.typechecked",
    "gin.configurable",
    "chex.assert_max_traces",
)
def transparent(call: Call) -> Value:
    """A decorator, bare or given options, that leaves calls as they are."""
    if call.args and not isinstance(call.args[0], Const):
        return Cached(call.args[0], call.frame) if "cache" in call.name else call.args[0]
    name = call.name

    def decorate(inner: Call) -> Value:
        inner.name = name
        return transparent(inner) if inner.args else UNKNOWN

    return Native(decorate)


class Cached(Native):
    """A function under `functools.cache`, which keeps its results, tracers among them."""

    __slots__ = ("_results", "function")

    def __init__(self, function: Value, frame: Frame) -> None:
        super().__init__(self._call)
        self.function = function
        self._results = frame.dict({})

    def _call(self, call: Call) -> Value:
        run = call.frame.run
        key = (constant(Seq("tuple", call.values)), tuple(call.kwargs))
        if key in self._results.entries:
            return self._results.entries[key]
        outer, run.notes["cached"] = run.notes.get("cached"), True
        result = calls.call(self.function, call)
        run.notes["cached"] = outer
        if key[0] is not None and not call.open:
            set_entry(call.frame, call.node, self._results, from_constant(key), result)
        return result


@model("typing.cast")
def _cast(call: Call) -> Value:
    return call.arg(1)


@model("typing.NewType")
def _new_type(call: Call) -> Value:
    return call.arg(1)


@model("functools.reduce")
def reduce(call: Call) -> Value:
    source = iterate(call.frame, call.node, call.arg(1))
    items = unrolled(source)
    exact = items is not None
    items = [*call.args[2:], *(items if items is not None else [element(source)] * 2)]
    if not items:
        return UNKNOWN
    total = items[0]
    for item in items[1:]:
        total = calls.call(call.arg(0), call.plain(total, item))
    if exact or isinstance(total, Tracer):
        return total
    return host_result("number", [total]) if host_type(total) in NUMERIC else UNKNOWN


@model("itertools.chain")
def _chain(call: Call) -> Value:
    result = call.frame.seq("iter", [], UNKNOWN if call.open else None)
    for value in call.args:
        extend(call.frame, None, result, iterate(call.frame, call.node, value))
    return result


@model("itertools.product")
def _product(call: Call) -> Value:
    if call.kwargs or call.open:
        return UNKNOWN
    row = Seq("tuple", [element(iterate(call.frame, call.node, value)) for value in call.args])
    return call.frame.seq("iter", [], row)


@model("itertools.count", "tqdm.trange", "tqdm.auto.trange")
def _count(call: Call) -> Value:
    return call.frame.seq("range", [], COUNTER)


@model("tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.notebook.tqdm")
def _progress(call: Call) -> Value:
    return call.args[0] if call.args and isinstance(call.args[0], Seq) else UNKNOWN


@model("copy.copy", "copy.deepcopy")
def copied(call: Call) -> Value:
    value = call.arg(0)
    if isinstance(value, Seq):
        return call.frame.seq(value.type, list(value.items), value.rest)
    if isinstance(value, Dict):
        return call.frame.dict(dict(value.entries), value.rest)
    if isinstance(value, Instance):
        twin = Instance(value.cls, dict(value.fields), call.frame.run.clock)
        twin.fallback = value.fallback
        return twin
    return value


@model("collections.defaultdict")
def _default_dict(call: Call) -> Value:
    return call.frame.dict({}, UNKNOWN)


@model("types.SimpleNamespace", "argparse.Namespace")
def _namespace(call: Call) -> Value:
    return made(call, call.name, **call.kwargs)


@model("argparse.ArgumentParser")
def _parser(call: Call) -> Value:
    return made(call, call.name)


@model("argparse.ArgumentParser.parse_args")
def _parse_arguments(call: Call) -> Value:
    return made(call, "argparse.Namespace")


PLAIN_RECORDS.update(("types.SimpleNamespace", "argparse.Namespace"))


@model("operator.itemgetter", "operator.attrgetter")
def _getter(call: Call) -> Value:
    key, name = call.arg(0), constant(call.arg(0))
    if len(call.values) != 1:
        return UNKNOWN
    if call.name.endswith("itemgetter"):
        return Native(lambda use: get_item(use.frame, use.node, use.arg(0), key))
    if not isinstance(name, str):
        return UNKNOWN
    return Native(lambda use: objects.get(use.frame, use.node, use.arg(0), name))


@model(
    "itertools.islice",
    "itertools.cycle",
    "itertools.pairwise",
    "itertools.combinations",
    "itertools.permutations",
)
def _some_of(call: Call) -> Value:
    item = element(iterate(call.frame, call.node, call.arg(0)))
    if call.name.endswith(("combinations", "permutations")):
        _require_index(call, 1)
    if call.name.endswith(("pairwise", "combinations", "permutations")):
        item = Seq("tuple", [], item)
    return call.frame.seq("iter", [], item)
