"""The rules. Each has a file named after it, whose `check` words the events that are its own."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxlint.diagnostics import Draft
    from jaxlint.events import Event

RULES = {
    "JAX001": "unreadable-file",
    "JAX101": "numpy-on-tracer",
    "JAX102": "host-table-traced-index",
    "JAX103": "python-scalar-from-tracer",
    "JAX104": "traced-dict-key",
    "JAX105": "traced-format",
    "JAX201": "traced-branch",
    "JAX202": "traced-loop-bound",
    "JAX301": "missing-size",
    "JAX302": "boolean-mask",
    "JAX303": "traced-shape",
    "JAX304": "traced-slice-bound",
    "JAX401": "unhashable-static",
    "JAX402": "bad-static-declaration",
    "JAX403": "non-array-traced",
    "JAX404": "static-without-effect",
    "JAX405": "stale-static",
    "JAX406": "non-array-returned",
    "JAX501": "item-assignment",
    "JAX502": "leaked-tracer",
    "JAX503": "print-while-tracing",
    "JAX504": "host-state-while-tracing",
    "JAX601": "jit-rebuilt",
    "JAX602": "jit-disabled",
    "JAX603": "static-varies",
    "JAX701": "removed-api",
    "JAX901": "does-not-compile",
    "JAX902": "result-differs",
    "JAX903": "unverified",
    "JAX904": "command-failed",
}


def judge(event: Event) -> tuple[str, Draft] | None:
    """The rule that an event breaks, and its wording."""
    for code, name in RULES.items():
        # Reading files and verification report their own findings.
        draft = None if code[3] in "09" else _check(name)(event)
        if draft is not None:
            return code, draft
    return None


@cache
def _check(name: str) -> Callable[[Event], Draft | None]:
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    check: Callable[[Event], Draft | None] = module.check
    return check
