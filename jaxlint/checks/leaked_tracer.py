"""A tracer cannot be used once its trace has ended."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import function_of, spelt
from jaxlint.diagnostics import Draft
from jaxlint.events import BadArgument, Escaped, Refusal


@rule("JAX502", BadArgument, Escaped)
def check(event: BadArgument | Escaped) -> Draft | None:
    if isinstance(event, BadArgument) and event.refusal is Refusal.TRACED_NONDIFF:
        name = event.argument.name
        message = f"`{name}` is in `nondiff_argnums` of {function_of(event.wrap)}, but is a tracer"
        remedy = f"make `{name}` an ordinary argument, and return None as its cotangent"
        return Draft(message, "would leak into the backward pass", remedy, event.argument.node)
    if not isinstance(event, Escaped):
        return None
    wrap = event.value.trace.wrap
    remedy = f"return the value from {function_of(wrap)}, and store it outside the trace"
    if event.store is None:
        return Draft(
            f"a tracer is stored where it outlives {spelt(wrap.transform)}",
            "outlives the trace",
            remedy,
        )
    return Draft(
        f"a tracer that leaked from {spelt(wrap.transform)} is used", "uses a void value", remedy
    )
