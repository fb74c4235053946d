"""The result of a function such as `nonzero` has a data-dependent size, unless one is given."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, spelt, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import DynamicShape


@rule("JAX301", DynamicShape)
def check(event: DynamicShape) -> Draft | None:
    if not event.callee:
        return None
    remedy = "split the function around this step, and run the step outside the trace"
    if event.parameter:
        remedy = f"pass a static `{event.parameter}=` and mind the padding, or {remedy}"
    message = f"the size of {spelt(event.callee)}'s result depends on {traced(event.operand)}"
    return Draft(message, "needs a size that is known while tracing", advice(event.value, remedy))
