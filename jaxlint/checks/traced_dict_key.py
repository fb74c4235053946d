"""A tracer cannot be hashed, so it is no key."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import NeededConcrete, Use


@rule("JAX104", NeededConcrete)
def check(event: NeededConcrete) -> Draft | None:
    if event.use is not Use.DICT_KEY:
        return None
    remedy = "index an array of the values, or choose with `jax.lax.switch`"
    message = f"{traced(event.operand)} is used as a key"
    return Draft(message, "needs a hashable value", advice(event.value, remedy))
