"""The host's clock and random state, which compiled code reads only once."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.events import HostEffect
from jaxlint.models.registry import model, under
from jaxlint.values import NUMBER, STAGED, UNKNOWN, Value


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
