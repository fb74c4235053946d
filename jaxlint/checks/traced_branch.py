"""Python cannot choose a branch by a value that tracing does not have."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, spelt, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import NeededConcrete, Use

_REMEDIES = {
    "builtins.max": "use `jnp.maximum` or `jnp.max`",
    "builtins.min": "use `jnp.minimum` or `jnp.min`",
    "builtins.sorted": "use `jnp.sort` or `jnp.argsort`",
    "builtins.any": "use `jnp.any`",
    "builtins.all": "use `jnp.all`",
    "builtins.bool": "keep it an array with `.astype(bool)`",
}
_OTHERWISE = (
    "choose with `jnp.where` or `jax.lax.cond`, combine tests with `&`, `|` and `~`,"
    " and check with `checkify.check`"
)


@rule("JAX201", NeededConcrete)
def check(event: NeededConcrete) -> Draft | None:
    if event.use is not Use.BRANCH:
        return None
    remedy = _REMEDIES.get(event.callee, _OTHERWISE)
    if event.parameter:
        message = f"{spelt(event.callee)} branches on `{event.parameter}`, which is traced"
        remedy = f"give `{event.parameter}` a Python value"
    elif event.callee:
        message = f"{spelt(event.callee)} branches on {traced(event.operand)}"
    else:
        message = f"branch depends on {traced(event.operand)}"
    return Draft(message, "needs a Python Boolean", advice(event.value, remedy))
