"""A compiled function can return only pytrees of arrays."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import described, function_of
from jaxlint.diagnostics import Draft
from jaxlint.events import BadResult
from jaxlint.values import Instance


@rule("JAX406", BadResult)
def check(event: BadResult) -> Draft:
    place = f" at `{event.detail}`" if event.detail else ""
    remedy = "return arrays alone, and add the rest outside the jitted function"
    if isinstance(event.culprit, Instance):
        remedy = "make its class a pytree: a `NamedTuple`, or `jax.tree_util.register_dataclass`"
    message = (
        f"{function_of(event.wrap)} returns {described(event.culprit)}{place}, which is no array"
    )
    return Draft(message, "must give arrays", remedy)
