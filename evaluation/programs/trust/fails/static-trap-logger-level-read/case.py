import logging

import jax
import jax.numpy as jnp

log = logging.getLogger("solver")


@jax.jit
def step(x, n):
    y = x[:n]
    return (y, y.sum()) if log.isEnabledFor(logging.DEBUG) else (y,)


def main():
    log.setLevel(logging.INFO)
    first = step(jnp.ones(3), 2)
    log.setLevel(logging.DEBUG)
    return first, step(jnp.ones(3), 2)
