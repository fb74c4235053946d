"""The function at the bottom of a stack of wrappers, as `inspect.signature` would find it."""

from __future__ import annotations

import ast

from jaxlint.engine.semantics.parameters import named, positional_names
from jaxlint.engine.semantics.virtual import Overridable
from jaxlint.models.python.decorators import Cached
from jaxlint.models.registry import SIGNATURES
from jaxlint.models.tables import jax_function
from jaxlint.values import (
    Class,
    Descriptor,
    External,
    Function,
    Instance,
    Obscured,
    Partial,
    Value,
    Wrap,
)


def underlying(value: Value) -> tuple[Value, int, frozenset[str]]:
    """The innermost callable, how many leading parameters are bound, and which by keyword."""
    skipped, keywords = 0, frozenset[str]()
    for _ in range(32):
        if isinstance(value, Partial) and value.kind != "open":
            skipped, keywords = skipped + len(value.args), keywords.union(value.kwargs)
            value = value.function
        elif isinstance(value, Wrap):
            value = value.inner
        elif isinstance(value, (Descriptor, Cached, Obscured, Overridable)):
            value = value.function
        elif isinstance(value, Function) and "__wrapped__" in value.attributes:
            value = value.attributes["__wrapped__"]
        elif isinstance(value, Instance) and (method := _call_method(value)) is not None:
            value, skipped = method, skipped + 1
        else:
            break
    return value, skipped, keywords


def free_names(value: Value) -> list[str] | None:
    """The positional parameters that a call can still fill; None if the signature is unknown."""
    function, skipped, keywords = underlying(value)
    if isinstance(function, Function) and "__signature__" in function.attributes:
        return None
    if isinstance(function, Function):
        names = positional_names(function.node.args)
    elif isinstance(function, External) and function.name in SIGNATURES:
        names = list(SIGNATURES[function.name])
    elif isinstance(function, External) and (row := jax_function(function.name)) is not None:
        names = [name for name in row.parameters if name != "*args"]
    else:
        return None
    names = names[skipped:]
    # Once a parameter is bound by keyword, it and all after it can be passed by keyword alone.
    return names[: next((i for i, name in enumerate(names) if name in keywords), len(names))]


def parameter(function: Function | None, name: str) -> ast.arg | None:
    if function is None:
        return None
    return next((p for p in named(function.node.args) if p.arg == name), None)


def _call_method(instance: Instance) -> Value | None:
    for base in instance.cls.mro if isinstance(instance.cls, Class) else ():
        if isinstance(base, Class) and "__call__" in base.attributes:
            return base.attributes["__call__"]
    return None
