"""`print` runs once, while tracing, and has no numbers to show."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.diagnostics import Draft
from jaxlint.events import HostEffect


@rule("JAX503", HostEffect)
def check(event: HostEffect) -> Draft | None:
    if event.kind != "print":
        return None
    return Draft(
        "`print` shows a tracer, not its value",
        "runs only while tracing",
        'use `jax.debug.print("{}", x)`',
    )
