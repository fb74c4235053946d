"""Standard functions that call a function for the program: timers, threads and pools."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.state import Context
from jaxlint.engine.semantics import calls
from jaxlint.models.registry import made, model, under
from jaxlint.values import FLOAT, NONE, UNKNOWN, Dict, Instance, Seq, Value

_POOL = "concurrent.futures.ThreadPoolExecutor"
_FUTURE = "concurrent.futures.Future"
_THREAD = "threading.Thread"


@model(*under("timeit", "timeit repeat"))
def _time(call: Call) -> Value:
    calls.call(call.arg(0, "stmt"), call.plain())
    return FLOAT if call.name == "timeit.timeit" else UNKNOWN


@model(_POOL)
def _pool(call: Call) -> Value:
    return made(call, _POOL)


@model(f"{_POOL}.__enter__")
def _enter_pool(call: Call) -> Value:
    return call.arg(0)


@model(f"{_POOL}.submit")
def _submit(call: Call) -> Value:
    return made(call, _FUTURE, outcome=_in_a_thread(call.arg(1), call.with_args(call.args[2:])))


@model(f"{_FUTURE}.result")
def _result(call: Call) -> Value:
    future = call.arg(0)
    return future.fields.get("outcome", UNKNOWN) if isinstance(future, Instance) else UNKNOWN


@model(_THREAD)
def _thread(call: Call) -> Value:
    given = {
        name: call.kwargs[name] for name in ("target", "args", "kwargs") if name in call.kwargs
    }
    return made(call, _THREAD, **given)


@model(f"{_THREAD}.start")
def _start(call: Call) -> Value:
    fields = getattr(call.arg(0), "fields", {})
    args, kwargs = fields.get("args", Seq("tuple", [])), fields.get("kwargs", Dict({}))
    if "target" in fields and isinstance(args, Seq) and isinstance(kwargs, Dict):
        given = Call(call.frame, call.node, args.items, kwargs.entries, args.rest, kwargs.rest)
        _in_a_thread(fields["target"], given)
    return NONE


def _in_a_thread(function: Value, call: Call) -> Value:
    """A trace belongs to the thread that began it."""
    run = call.frame.run
    if run.context.trace is not None:
        return calls.unfollowed(call)
    before = run.context
    run.context = Context(doubt=before.doubt)
    try:
        return calls.call(function, call)
    finally:
        run.context = before
