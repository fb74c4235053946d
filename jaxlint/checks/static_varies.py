"""Each new value of a static argument compiles the function again."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import function_of
from jaxlint.diagnostics import Draft
from jaxlint.events import BadArgument, Refusal


@rule("JAX603", BadArgument)
def check(event: BadArgument) -> Draft | None:
    if event.refusal is not Refusal.VARIES:
        return None
    name = event.argument.name
    message = (
        f"static argument `{name}` of {function_of(event.wrap)} differs on every step of this loop"
    )
    remedy = f"let `{name}` be traced, or pass only the flag or size that is derived from it"
    return Draft(message, "compiles again each time", remedy, event.argument.node)
