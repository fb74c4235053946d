"""Phrases that several checks share."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from jaxlint.diagnostics import Draft
from jaxlint.events import POSSIBLE, BadArgument, Breach, Misuse
from jaxlint.values import (
    STAGED,
    Array,
    Class,
    Const,
    Dict,
    External,
    Host,
    Instance,
    Origin,
    Seq,
    Tracer,
    Unknown,
    Value,
    Wrap,
)

_SPELLINGS = (
    ("builtins.", ""),
    ("jax.numpy.", "jnp."),
    ("jax.lax.", "lax."),
    ("jax.Array.at.", ".at[]."),
    ("jax.Array.", "."),
    ("numpy.ndarray.", "ndarray."),
    ("numpy.", "np."),
    ("flax.linen.", "nn."),
    ("flax.nnx.", "nnx."),
    ("equinox.", "eqx."),
    ("jaxlint.wrapper", "jit"),
)
_DECLARATIONS = {
    "jax.pmap": "static_broadcasted_argnums",
    **dict.fromkeys(
        ("jax.checkpoint", "flax.linen.remat", "flax.nnx.remat", "jax.make_jaxpr"), "static_argnums"
    ),
    **dict.fromkeys(("jax.custom_jvp", "jax.custom_vjp"), "nondiff_argnums"),
    **dict.fromkeys(
        ("jax.jit", "jaxlint.jit", "jaxlint.wrapper", "flax.nnx.jit", "flax.linen.jit"),
        "static_argnames",
    ),
}
_MAX_QUOTE = 40


def spelt(name: str) -> str:
    """A dotted name as people write it, in backticks."""
    for long, short in _SPELLINGS:
        if name.startswith(long):
            return f"`{short}{name[len(long) :]}`"
    return f"`{name}`"


def quoted(node: ast.AST | None) -> str:
    """An expression in backticks, if it is short enough to quote."""
    try:
        text = ast.unparse(node) if isinstance(node, ast.expr) else ""
    except (RecursionError, ValueError):
        text = ""
    return f"`{text}`" if 0 < len(text) <= _MAX_QUOTE else ""


def traced(node: ast.AST | None, noun: str = "value") -> str:
    """Names the expression that holds a tracer."""
    return f"traced {noun} {text}" if (text := quoted(node)) else f"a traced {noun}"


def function_of(wrap: Wrap) -> str:
    if wrap.target is None:
        return spelt(wrap.inner.name) if isinstance(wrap.inner, External) else "the function"
    return "the lambda" if wrap.target.name == "<lambda>" else f"`{wrap.target.name}`"


def described(value: Value) -> str:
    """What sort of thing a value is, with its article."""
    if isinstance(value, Tracer):
        return "a tracer"
    if isinstance(value, Array):
        if value.dtype == "str":
            return "an array of strings"
        return "a NumPy array" if value.numpy else "a JAX array"
    if isinstance(value, Instance):
        name = value.cls.node.name if isinstance(value.cls, Class) else value.cls.name
        return f"an instance of `{name}`"
    if isinstance(value, (Const, Host)):
        kind = type(value.value).__name__ if isinstance(value, Const) else value.type
        if kind in ("callable", "class"):
            return "a function" if kind == "callable" else "a class"
        return f"{'an' if kind == 'int' else 'a'} `{kind}`"
    if isinstance(value, (Seq, Dict)):
        kind = value.type if isinstance(value, Seq) else "dict"
        return "an iterator" if kind in ("iter", "view") else f"a `{kind}`"
    return "a class" if isinstance(value, Class) else "a function"


def being(event: BadArgument) -> str:
    """What an argument is, or holds, that a transform refuses."""
    culprit = described(event.culprit)
    return f"holds {culprit} at `{event.detail}`" if event.detail else f"is {culprit}"


def advice(tracer: Tracer, otherwise: str) -> str:
    """What to do about a tracer: remove its cause if that can be done, or work around it."""
    if not tracer.sources and tracer.op is not None and tracer.op.static:
        operation = (
            spelt(tracer.op.name) if "." in tracer.op.name else "an operation on a JAX array"
        )
        return (
            f"the cause is {operation} on static values, which gives a tracer while JAX is staging;"
            " compute this value with NumPy or plain Python, or hoist it out of the trace"
        )
    origins = sorted(tracer.sources, key=lambda origin: origin.name)
    if tracer.op is not None or not origins or not all(map(_could_be_static, origins)):
        return otherwise
    names = " and ".join(dict.fromkeys(f"`{origin.name}`" for origin in origins))
    wrap, if_data = origins[0].trace.wrap, f"; if it is data, {otherwise}"
    if not all(origin.whole for origin in origins):
        return f"pass this part of {names} as a static argument or a static field{if_data}"
    if wrap.transform.startswith(POSSIBLE):
        return otherwise
    if wrap.transform not in _DECLARATIONS:
        return f"close over {names} instead of passing it through {spelt(wrap.transform)}{if_data}"
    cost = f"with `{_DECLARATIONS[wrap.transform]}`; each new value compiles again"
    if all(isinstance(origin.passed, (Const, Host)) for origin in origins):
        return f"make {names} static ({cost})"
    return f"if {names} is a setting, make it static ({cost}){if_data}"


def _could_be_static(origin: Origin) -> bool:
    passed = origin.passed
    if isinstance(passed, Tracer):
        return passed.op is None and all(map(_could_be_static, passed.sources))
    return origin.trace.kind == STAGED and isinstance(passed, (Const, Host, Unknown, Instance))


def outlined(value: Value) -> str:
    """A value by what JAX compares of it: its structure, or its dtype and shape."""
    if isinstance(value, (Tracer, Array)):
        dtype = getattr(value.dtype, "width", "").removesuffix("wide") or value.dtype or "array"
        lengths = ", ".join("?" if n is None else str(n) for n in value.shape or ())
        return f"`{dtype}[{'...' if value.shape is None else lengths}]`"
    if isinstance(value, Seq) and value.rest is None and value.type != "range":
        return f"a `{value.type}` of {len(value.items)}"
    if isinstance(value, Dict):
        keys = ", ".join(map(repr, value.entries))
        return f"a `dict` with the keys {keys}" if 0 < len(keys) <= _MAX_QUOTE else "a `dict`"
    is_short = isinstance(value, Const) and len(repr(value.value)) <= _MAX_QUOTE
    return f"`{value.value!r}`" if isinstance(value, Const) and is_short else described(value)


def worded(event: Breach, table: Mapping[Misuse, tuple[str, str, str]]) -> Draft | None:
    """Fill a rule's message, label and help with the details of a breach, if it is that rule's."""
    if event.misuse not in table:
        return None
    words = {
        name: outlined(detail) if isinstance(detail, Value) else detail
        for name, detail in event.details.items()
    }
    words["transform"] = spelt(str(words.get("transform")))
    words["path"] = f" at `{words['path']}`" if words.get("path") else ""
    message, label, remedy = (text.format_map(words) for text in table[event.misuse])
    return Draft(message, label, remedy)
