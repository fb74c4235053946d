"""Only a JAX array can be indexed by a tracer."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import advice, traced
from jaxlint.diagnostics import Draft
from jaxlint.events import NeededConcrete, Use

_TABLES = {
    Use.ARRAY_INDEX: ("a NumPy array", "convert the table first, as in `jnp.asarray(table)[i]`"),
    Use.LIST_INDEX: (
        "a Python sequence",
        "index `jnp.asarray(table)`, or choose among functions with `jax.lax.switch`",
    ),
}


@rule("JAX102", NeededConcrete)
def check(event: NeededConcrete) -> Draft | None:
    if event.use not in _TABLES:
        return None
    table, remedy = _TABLES[event.use]
    message = f"{table} is indexed by {traced(event.operand)}"
    return Draft(message, "needs a concrete index", advice(event.value, remedy))
