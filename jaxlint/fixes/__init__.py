"""The codemods, one a file. Each decides on `ast` whether it applies, and plans steps.

A codemod is a function `repair(event, plan)`. It records on the `Plan` its edits, its claim and
what that rests on, or raises `Decline`. Only `safety.gate` calls a fix safe. Codemods are imported
only when a finding needs them.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from jaxlint.diagnostics import Fix

if TYPE_CHECKING:
    from jaxlint.events import Event
    from jaxlint.fixes.evidence import Evidence

_STATIC_VALUES = ("jax_to_numpy", "compile_time")
# The codemods that may repair each rule's findings, in order of preference.
CODEMODS: dict[str, tuple[str, ...]] = {
    "JAX101": ("make_static", *_STATIC_VALUES, "nonzero", "numpy_to_jax", "item_assignment"),
    "JAX102": ("make_static", *_STATIC_VALUES, "host_table", "unroll_loop"),
    "JAX103": ("make_static", *_STATIC_VALUES, "scalar"),
    "JAX104": ("make_static", *_STATIC_VALUES),
    "JAX105": ("debug_print", "make_static"),
    "JAX201": ("make_static", *_STATIC_VALUES, "branch", "logic", "extremum", "runtime_check"),
    "JAX202": ("make_static", *_STATIC_VALUES, "unroll_loop"),
    "JAX301": ("make_static", *_STATIC_VALUES, "nonzero", "size_option"),
    "JAX302": (*_STATIC_VALUES, "mask"),
    "JAX303": ("make_static", *_STATIC_VALUES, "unroll_loop"),
    "JAX304": ("make_static", *_STATIC_VALUES, "reduced_slice", "dynamic_slice", "unroll_loop"),
    "JAX401": ("tuple_argument", "freeze_dataclass", "make_static", "drop_static"),
    "JAX402": ("drop_static", "pass_by_position"),
    "JAX403": ("filter_jit", "make_static"),
    "JAX404": ("annotate_static",),
    "JAX501": ("item_assignment",),
    "JAX502": ("make_static",),
    "JAX503": ("debug_print",),
    "JAX603": ("drop_static",),
    "JAX701": ("removed_api",),
}


def plan(code: str, events: Sequence[Event], evidence: Evidence) -> Fix | None:
    """The best fix for one finding: the first that is safe, or else the first that applies.

    `events` are all those that gave the finding, the most confident first.
    """
    from jaxlint.fixes.planning import Decline, Plan
    from jaxlint.fixes.safety import gate

    ranked: list[tuple[bool, bool, int, Fix]] = []
    for name in CODEMODS.get(code, ()):
        try:
            draft = Plan(evidence, events)
            import_module(f"jaxlint.fixes.{name}").repair(events[0], draft)
            steps = draft.finish()
        except (Decline, RecursionError):
            continue
        elsewhere = {step.span.path for step in steps} - {events[0].site.path}
        if any(map(evidence.settings.excludes, elsewhere)):
            continue
        objection = gate.objection(draft)
        if objection is not None:
            fix = Fix("unsafe", f"{draft.message}; {objection}", steps)
        elif draft.last_resort:
            fix = Fix("safe", draft.message, steps)
        else:
            return Fix("safe", draft.message, steps)
        ranked.append((objection is not None, draft.last_resort, len(ranked), fix))
    return min(ranked)[-1] if ranked else None
