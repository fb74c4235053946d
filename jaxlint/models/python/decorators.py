"""`functools`, and the decorators that leave a function's calls as they are."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.heap import set_entry, touch
from jaxlint.engine.core.lattice import (
    NUMERIC,
    constant,
    element,
    from_constant,
    host_result,
    host_type,
)
from jaxlint.engine.semantics import calls
from jaxlint.engine.semantics.items import iterate
from jaxlint.engine.semantics.loops import unrolled
from jaxlint.models.registry import model, under
from jaxlint.values import TRUE, UNKNOWN, Const, Function, Native, Partial, Seq, Tracer, Value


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


@model("abc.abstractmethod")
def _abstract(call: Call) -> Value:
    if isinstance(function := call.arg(0), Function):
        function.attributes["__isabstractmethod__"] = TRUE
    return function


class Caching:
    # A function under `functools.cache` is running, so what it builds is built once.
    active = False


class Cached(Native):
    """A function under `functools.cache`, which keeps its results, tracers among them."""

    __slots__ = ("_results", "function")

    def __init__(self, function: Value, frame: Frame) -> None:
        super().__init__(self._call)
        self.function = function
        self._results = frame.dict({})

    def clear(self, call: Call) -> Value:
        touch(call.frame, None, self._results)
        self._results.entries.clear()
        return UNKNOWN

    def _call(self, call: Call) -> Value:
        run = call.frame.run
        key = (constant(Seq("tuple", call.values)), tuple(call.kwargs))
        if key in self._results.entries:
            return self._results.entries[key]
        caching = run.cached(Caching)
        outer, caching.active = caching.active, True
        result = calls.call(self.function, call)
        caching.active = outer
        if key[0] is not None and not call.open:
            set_entry(call.frame, call.node, self._results, from_constant(key), result)
        return result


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
