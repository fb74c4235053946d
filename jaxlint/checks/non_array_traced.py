"""Only arrays and numbers can be traced."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import being, function_of, spelt
from jaxlint.diagnostics import Draft
from jaxlint.events import BadArgument, Refusal
from jaxlint.values import Instance


@rule("JAX403", BadArgument)
def check(event: BadArgument) -> Draft | None:
    if event.refusal is not Refusal.NOT_AN_ARRAY:
        return None
    name, culprit = event.argument.name, event.culprit

    if not event.wrap.transform.endswith(("jit", "wrapper")):
        remedy = f"close over it instead of passing it through {spelt(event.wrap.transform)}"
    elif event.detail:
        remedy = "leave that part out, make it a static field, or use `eqx.filter_jit`"
    elif isinstance(culprit, Instance):
        remedy = f"register its class as a pytree, or make `{name}` static if it never changes"
    else:
        remedy = f"make `{name}` static (with `static_argnames`; each new value compiles again)"
    message = (
        f"argument `{name}` of {function_of(event.wrap)} {being(event)}, which cannot be traced"
    )
    return Draft(message, "is not an array", remedy, event.argument.node)
