"""The settings of JAX and NumPy under which an operation raises where it otherwise gives a value.

They hold for a whole process, so it counts if any file of the project can turn one on.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator

from jaxlint.fixes.facts import callers, search
from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.source import syntax

# A rewrite computes values that it then drops, and has JAX promote what NumPy or Python did.
CHECKS = {
    "NaN": rb"(?i:debug_(nans|infs))|\b(all|automatic|div|float|index|nan)_checks\b",
    "implicit promotion": rb"(?i:numpy_(dtype|rank)_promotion)\W+(strict|raise)",
}


def jax_is_lenient(plan: Plan) -> Iterator[str]:
    """Prove that JAX runs without the checks that would see a rewrite's intermediate values."""
    if "checks" not in plan.evidence.memo:
        plan.evidence.memo["checks"] = [
            f"{os.path.basename(path)} has JAX check for {what}, which the new code may set off"
            for what, pattern in CHECKS.items()
            for path, text in search.code(plan).items()
            if _is_in_code(pattern, text)
        ]
    yield from plan.evidence.memo["checks"]


def _is_in_code(pattern: bytes, text: bytes) -> bool:
    starts = (match.start() for match in re.finditer(pattern, text))
    return any(b"#" not in text[text.rfind(b"\n", 0, start) + 1 : start] for start in starts)


def numpy_may_raise(plan: Plan) -> bool:
    """Whether some call turns NumPy's warnings about floats into exceptions."""
    words = ("errstate", "seterr", "simplefilter", "filterwarnings")
    calls = (syntax.parent(node) for word in words for node in callers.mentions(plan, word))
    given = (a for call in calls if isinstance(call, ast.Call) for a in syntax.arguments(call)[:4])
    return any(getattr(argument, "value", 0) in ("raise", "error", "call") for argument in given)
