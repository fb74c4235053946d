"""`jit` caches by the function's identity, and a new closure has a new one."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.checks.wording import function_of
from jaxlint.diagnostics import Draft
from jaxlint.events import BadWrap, Flaw


@rule("JAX601", BadWrap)
def check(event: BadWrap) -> Draft | None:
    if event.flaw is not Flaw.REBUILT:
        return None
    message = f"{function_of(event.wrap)} is built and compiled anew each time this code runs"
    remedy = "jit it once, outside the loop or function, and pass what changes as arguments"
    return Draft(message, "never hits the cache", remedy)
