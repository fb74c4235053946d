"""Indexing by a traced Boolean mask gives a result whose shape depends on the data."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import DynamicShape

_REMEDY = (
    "keep the shape with `jnp.where(mask, x, fill)` or a reduction's `where=`,"
    " or split the function around this step, and select outside the trace"
)


@rule("JAX302", DynamicShape)
def check(event: DynamicShape) -> Draft | None:
    if event.callee:
        return None
    message = f"an array is indexed by {traced(event.operand, 'mask')}"
    return Draft(message, "has a size that depends on the data", advice(event.value, _REMEDY))
