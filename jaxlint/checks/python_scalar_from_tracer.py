"""A tracer has no number to turn into a Python scalar."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, spelt, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import NeededConcrete, Use

_REMEDIES = {
    "builtins.int": "use `.astype(int)`; if it sets a shape, hoist it out of the trace",
    "builtins.float": "keep it an array; if the host needs it, return it and convert it outside",
    "jax.Array.block_until_ready": "call it on the result, outside the traced function",
}
_OTHERWISE = "keep it an array; if the host needs it, return it, or pass it to `jax.debug.callback`"


@rule("JAX103", NeededConcrete)
def check(event: NeededConcrete) -> Draft | None:
    if event.use is not Use.SCALAR:
        return None
    remedy = _REMEDIES.get(event.callee, _OTHERWISE)
    if event.callee.startswith(("math.", "cmath.")):
        remedy = "use the `jnp` or `jax.scipy.special` function instead"
    message = f"{spelt(event.callee)} is called on {traced(event.operand)}"
    return Draft(message, "needs a concrete number", advice(event.value, remedy))
