"""NumPy and SciPy need real numbers, which a tracer does not have."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, spelt, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import NeededConcrete, Use

_DYNAMIC = ("nonzero", "flatnonzero", "argwhere", "unique")


@rule("JAX101", NeededConcrete)
def check(event: NeededConcrete) -> Draft | None:
    if event.use is Use.NUMPY_STORE:
        remedy = "build the array with `jnp`, and update it with `x = x.at[i].set(value)`"
        return Draft(
            "a traced value is stored in a NumPy array",
            "holds real numbers only",
            advice(event.value, remedy),
        )
    if event.use is not Use.NUMPY_CALL:
        return None
    if event.twin and event.callee.endswith(_DYNAMIC):
        remedy = f"use {spelt(event.twin)} with `size=`, or split the function around this step"
    elif event.twin:
        remedy = f"use {spelt(event.twin)}"
    else:
        remedy = (
            "write this step with `jnp`, run it on the host through `jax.pure_callback`,"
            " or hoist it out of the trace"
        )
    message = f"{spelt(event.callee)} is called on {traced(event.operand)}"
    return Draft(message, "needs a concrete array", advice(event.value, remedy))
