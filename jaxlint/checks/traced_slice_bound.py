"""A slice's bounds decide its shape."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import NeededConcrete, Use

_REMEDY = (
    "use `jax.lax.dynamic_slice` if the length is fixed, or keep the whole axis and mask it"
    " with `jnp.arange(n) < bound`"
)


@rule("JAX304", NeededConcrete)
def check(event: NeededConcrete) -> Draft | None:
    if event.use is not Use.SLICE_BOUND:
        return None
    message = f"slice bound depends on {traced(event.operand)}"
    return Draft(message, "needs Python integers", advice(event.value, _REMEDY))
