from functools import partial

import jax
import jax.numpy as jnp


def weighted(weights, x):
    return x * weights[0]


@jax.jit
def apply(x, f):
    return f(x)


def main():
    weights = [1.0]
    f = partial(weighted, weights)
    first = apply(jnp.ones(2), f)
    weights[0] = 3.0
    return first, apply(jnp.ones(2), f)
