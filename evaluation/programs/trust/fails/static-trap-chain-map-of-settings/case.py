import collections

import jax
import jax.numpy as jnp

OVERRIDES = {}
CONFIG = collections.ChainMap(OVERRIDES, {"rate": 0.5})


@jax.jit
def step(x, n):
    return x[:n] * CONFIG["rate"]


def main():
    first = step(jnp.ones(3), 2)
    OVERRIDES["rate"] = 2.0
    return first, step(jnp.ones(3), 2)
