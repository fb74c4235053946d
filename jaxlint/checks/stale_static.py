"""An object that hashes by identity looks the same to `jit` after it has changed."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import function_of
from jaxlint.diagnostics import Draft
from jaxlint.events import BadArgument, Refusal


@rule("JAX405", BadArgument)
def check(event: BadArgument) -> Draft | None:
    if event.refusal is not Refusal.STALE:
        return None
    field = f"`{event.argument.name}.{event.detail}`"
    message = f"{field} has changed since {function_of(event.wrap)} was compiled with it"
    return Draft(
        message,
        "still uses the old value",
        f"pass {field} as an argument, or make the object a pytree",
    )
