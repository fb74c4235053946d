"""A `Static` annotation does nothing under `jax.jit`, which ignores annotations."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import function_of
from jaxlint.diagnostics import Draft
from jaxlint.events import BadWrap, Flaw


@rule("JAX404", BadWrap)
def check(event: BadWrap) -> Draft | None:
    if event.flaw is not Flaw.IGNORED_ANNOTATION:
        return None
    message = (
        f"`Static` on `{event.subject}` of {function_of(event.wrap)} has no effect under `jax.jit`"
    )
    return Draft(
        message,
        "ignores annotations",
        "wrap it with `jaxlint.jit`, or list the name in `static_argnames`",
    )
