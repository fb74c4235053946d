"""`jit` is switched off for the whole program, as is done for debugging."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.diagnostics import Draft
from jaxlint.events import JitDisabled


@rule("JAX602", JitDisabled)
def check(event: JitDisabled) -> Draft:
    remedy = "remove it, and set `JAX_DISABLE_JIT=1` in the shell when you debug"
    return Draft(
        "jit is left disabled for the whole process", "makes every jitted function slow", remedy
    )
