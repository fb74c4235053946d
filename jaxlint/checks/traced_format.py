"""A format such as `.2f` needs a number."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import traced
from jaxlint.diagnostics import Draft
from jaxlint.events import NeededConcrete, Use


@rule("JAX105", NeededConcrete)
def check(event: NeededConcrete) -> Draft | None:
    if event.use is not Use.FORMAT:
        return None
    remedy = "print it with `jax.debug.print`, or return it and format it outside the trace"
    return Draft(
        f"{traced(event.operand)} is formatted as a number", "needs a concrete number", remedy
    )
