"""Values described by plain data, so that another process can make the same ones.

A spec is `["array", dtype, shape]` (the shape None when any will do), `["value", x]`, `["key"]`,
`["function"]`, `["dtype"]`, `["tuple", parts]`, `["list", parts]`, `["dict", fields]`,
`["record", fields]`, `["instance", class name, arguments]`, `["member", enum name, name]` or
`["init", a linen module's name, collection, input]`.
"""

from __future__ import annotations

import collections
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Spec = list[Any]
SIZE = 4


def make(spec: Spec, shape: list[int], namespace: dict[str, Any], random: Any) -> Any:
    """The value that a spec describes. `shape` is for the arrays that name none."""
    kind = spec[0]

    def part(inner: Spec) -> Any:
        return make(inner, shape, namespace, random)

    if kind == "array":
        return _array(spec[1], shape if spec[2] is None else spec[2], random)
    if kind == "value":
        return spec[1]
    if kind == "key":
        return jax.random.PRNGKey(0)
    if kind == "function":
        return jax.tree_util.Partial(_first)  # type: ignore[no-untyped-call]
    if kind == "dtype":
        return jnp.float32
    if kind == "init":
        variables = namespace[spec[1]].init(jax.random.PRNGKey(0), part(spec[3]))
        return variables[spec[2]] if spec[2] else variables
    if kind == "member":
        return namespace[spec[1]][spec[2]]
    if kind in ("tuple", "list"):
        return (tuple if kind == "tuple" else list)(map(part, spec[1]))
    fields = {name: part(inner) for name, inner in spec[-1].items()}
    if kind == "record":
        return collections.namedtuple("Guess", fields)(**fields)
    return namespace[spec[1]](**fields) if kind == "instance" else fields


def _first(value: Any, *args: Any, **kwargs: Any) -> Any:
    return value


def _array(dtype: str, shape: list[int], random: Any) -> Any:
    if dtype == "bool":
        values = random.random(shape) < 0.5
    elif "int" in dtype:
        values = random.integers(0, SIZE, shape)
    else:
        # Both signs, several sizes and exact zeros, so that masks and branches go both ways.
        values = random.normal(size=shape) * random.choice([0.0, 0.3, 1.0, 1.0, 3.0, 10.0], shape)
    return jax.device_put(
        np.asarray(values).astype(jax.dtypes.canonicalize_dtype(jnp.dtype(dtype)))
    )
