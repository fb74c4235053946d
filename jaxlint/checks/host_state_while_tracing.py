"""A time or a random number that is read while tracing becomes a compiled constant."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import spelt
from jaxlint.diagnostics import Draft
from jaxlint.events import HostEffect

_REMEDIES = {
    "random": "pass a key, and draw with `jax.random`",
    "time": "read the clock outside the traced function, after `block_until_ready`",
}


@rule("JAX504", HostEffect)
def check(event: HostEffect) -> Draft | None:
    if event.kind not in _REMEDIES:
        return None
    message = f"{spelt(event.callee)} runs once, while tracing, and its result becomes a constant"
    return Draft(message, "is the same on every call", _REMEDIES[event.kind])
