"""A static argument is a key to the cache of compiled functions."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, being, function_of
from jaxlint.diagnostics import Draft
from jaxlint.events import BadArgument, Refusal
from jaxlint.values import Array, Instance, Tracer


@rule("JAX401", BadArgument)
def check(event: BadArgument) -> Draft | None:
    if event.refusal is not Refusal.UNHASHABLE:
        return None
    name, culprit = event.argument.name, event.culprit

    remedy = f"stop declaring `{name}` static, so that it is traced"
    if isinstance(culprit, Tracer):
        remedy = advice(culprit, remedy)
    elif isinstance(culprit, Instance):
        remedy = "make its class a frozen dataclass, or a pytree that is passed as traced"
    elif not isinstance(culprit, Array):
        remedy = "pass an immutable value, such as a tuple or a frozen dataclass"
    subject = f"static argument `{name}` of {function_of(event.wrap)}"
    message = f"{subject} {being(event)}, which cannot be hashed"
    return Draft(message, "must be hashable", remedy, event.argument.node)
