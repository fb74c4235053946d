"""Optimistix traces the function that it is given."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.models.registry import MODULES, model, under
from jaxlint.models.tracing.transform_call import trace_body
from jaxlint.models.tracing.transform_spec import TRANSFORMS, Role, Transform, by_position
from jaxlint.values import NONE, STAGED, UNKNOWN, Value

_OPTIMISTIX = under("optimistix", "minimise root_find least_squares fixed_point")

MODULES.add("optimistix")
TRANSFORMS.update(
    dict.fromkeys(_OPTIMISTIX, Transform(STAGED, by_position(Role.TRACE, then=Role.ARRAYS)))
)


@model(*_OPTIMISTIX)
def _optimise(call: Call) -> Value:
    trace_body(call, call.arg(0, "fn"), call.arg(2, "y0"), call.get(3, "args") or NONE)
    return UNKNOWN
