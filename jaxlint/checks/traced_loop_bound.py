"""A Python loop needs a number that tracing does not have."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import NeededConcrete, Use

_LOOPS = {
    Use.RANGE_BOUND: ("needs a Python integer", "jax.lax.fori_loop"),
    Use.WHILE_TEST: ("needs a Python Boolean", "jax.lax.while_loop"),
}


@rule("JAX202", NeededConcrete)
def check(event: NeededConcrete) -> Draft | None:
    if event.use not in _LOOPS:
        return None
    label, loop = _LOOPS[event.use]
    message = f"loop length depends on {traced(event.operand)}"
    return Draft(message, label, advice(event.value, f"write the loop with `{loop}`"))
