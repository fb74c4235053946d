import types

import jax
import jax.numpy as jnp

ACTIVE = {"a": 1.0}
VIEW = types.MappingProxyType(ACTIVE)


@jax.jit
def step(x, n):
    return x[:n] * sum(VIEW.values())


def main():
    first = step(jnp.ones(3), 2)
    ACTIVE["b"] = 2.0
    return first, step(jnp.ones(3), 2)
