"""A declaration of static arguments does not fit its function."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import function_of, spelt
from jaxlint.diagnostics import Draft
from jaxlint.events import BadWrap, Flaw


@rule("JAX402", BadWrap)
def check(event: BadWrap) -> Draft | None:
    option, subject, function = f"`{event.option}`", f"`{event.subject}`", function_of(event.wrap)
    if event.flaw is Flaw.NO_SUCH_PARAMETER:
        known = ", ".join(f"`{name}`" for name in event.wrap.names)
        remedy = "correct or remove it" + (
            f"; the positional parameters are {known}" if known else ""
        )
        return Draft(
            f"{option} lists {subject}, which is no such parameter of {function}",
            "refused when wrapping",
            remedy,
        )
    if event.flaw is Flaw.WRONG_TYPE:
        remedy = "give positions to `static_argnums` and names to `static_argnames`"
        return Draft(
            f"{option} lists {subject}, which has the wrong type", "refused when wrapping", remedy
        )
    if event.flaw is Flaw.DONATED:
        return Draft(
            f"{subject} is both static and donated",
            "refused when wrapping",
            "remove it from one of the two",
        )
    if event.flaw is Flaw.NOT_APPLIED:
        transform = spelt(event.wrap.transform)
        message = f"{subject} is in {option} of {transform}, but is not passed by position"
        return Draft(message, "has too few positional arguments", f"pass {subject} by position")
    return None
