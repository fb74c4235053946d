"""The dtypes that an expression may have.

The analysis knows an array's kind of element but not its width. Where it knows the kind, it saw the
array made, so the width is JAX's default or one that the project names somewhere.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.fixes.facts import kinds, search
from jaxlint.fixes.plan.planning import Plan

DEFAULTS = {"bool": "bool", "int": "int32", "float": "float32"}
# The probed dtypes, each with its kind, and what can make an array of it or of its like.
OTHERS = {
    "int8": ("int", rb"""\bint(4|8|16)\b|\.(byte|short)\b|["'][<>=]?i[12]["']"""),
    "uint8": ("int", rb"""uint(4|8|16)\b|\.u(byte|short)\b|packbits|["'][<>=]?u[12]["']"""),
    "uint32": ("int", rb"""\buint(32|64)?\b|\bbits\(|key_data|["'][<>=]?u[48]["']"""),
    "float16": ("float", rb"""\bfloat(16|8)|[."']half\b|["'][<>=]?f2["']"""),
    "bfloat16": ("float", rb"bfloat16"),
    "complex64": ("float", rb"complex|\b[\d.]*\dj\b|fft|\beig(vals)?\(|\broots\("),
}
EVERY = frozenset({*DEFAULTS.values(), *OTHERS})


def possible(plan: Plan, kind: str | None) -> frozenset[str]:
    if kind not in DEFAULTS:
        return EVERY
    if ("dtypes", kind) not in plan.evidence.memo:
        named = (
            name
            for name, (own, pattern) in OTHERS.items()
            if own == kind and search.matching(plan, pattern)
        )
        plan.evidence.memo["dtypes", kind] = frozenset({DEFAULTS[kind], *named})
    found: frozenset[str] = plan.evidence.memo["dtypes", kind]
    return found


def unusual(plan: Plan, kind: str | None) -> frozenset[str]:
    """The dtypes other than the default that an array of this kind may have."""
    return possible(plan, kind) - set(DEFAULTS.values())


def has_default_width(plan: Plan, node: ast.AST) -> Iterator[str]:
    if others := unusual(plan, kinds.dtype(plan, node)):
        yield f"the result may differ if {plan.brief(node)} is {min(others)}"
