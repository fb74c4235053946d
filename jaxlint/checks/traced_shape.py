"""Shapes, axes and like options must be known while tracing."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, spelt, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import NeededConcrete, Use

_REMEDY = "compute it before the trace and pass it as static, or pad to a fixed size and mask"


@rule("JAX303", NeededConcrete)
def check(event: NeededConcrete) -> Draft | None:
    if event.use is not Use.SHAPE:
        return None
    what = "an argument" if event.parameter == "*args" else f"`{event.parameter}`"
    message = f"{what} of {spelt(event.callee)} depends on {traced(event.operand)}"
    return Draft(message, "needs a value that is known while tracing", advice(event.value, _REMEDY))
