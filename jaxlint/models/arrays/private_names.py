"""JAX's public functions, where code imports them from the private modules that define them."""

from __future__ import annotations

from functools import cache

from jaxlint.models import registry
from jaxlint.models.tables import jax_function
from jaxlint.values import External, Value

# Below `jax._src`: the public module that exports each private one's functions. Longest first.
_HOMES = (
    ("numpy.linalg", "jax.numpy.linalg"),
    ("numpy.fft", "jax.numpy.fft"),
    ("lax.linalg", "jax.lax.linalg"),
    ("numpy", "jax.numpy"),
    ("lax", "jax.lax"),
    ("nn.functions", "jax.nn"),
    ("random", "jax.random"),
    ("tree_util", "jax.tree_util"),
    ("core", "jax.core"),
    ("api", "jax"),
    ("custom_derivatives", "jax"),
)


@cache
def public(module: str, name: str) -> Value | None:
    """The modelled function that a member of a module is. `module` is dotted, or a path."""
    dotted = module.removesuffix(".py").replace("\\", ".").replace("/", ".")
    _, found, private = f".{dotted}".rpartition(".jax._src.")
    for prefix, home in _HOMES if found else ():
        if f"{private}.".startswith(f"{prefix}."):
            value = registry.resolve(f"{home}.{name}")
            known = not isinstance(value, External) or value.name in registry.MODELS
            return value if known or jax_function(f"{home}.{name}") else None
    return None
