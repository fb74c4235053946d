"""JAX arrays are immutable."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.diagnostics import Draft
from jaxlint.events import ItemAssigned


@rule("JAX501", ItemAssigned)
def check(event: ItemAssigned) -> Draft:
    remedy = "make an updated copy, as in `x = x.at[i].set(value)`"
    return Draft("an item of a JAX array is assigned to", "is immutable", remedy)
