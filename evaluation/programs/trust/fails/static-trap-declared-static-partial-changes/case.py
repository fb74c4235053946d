from functools import partial

import jax
import jax.numpy as jnp


def weighted(weights, x):
    return x * weights[0]


@partial(jax.jit, static_argnums=1)
def apply(x, f):
    y = f(x)
    return y if y.sum() > 0 else -y


def main():
    weights = [1.0]
    f = partial(weighted, weights)
    first = apply(jnp.ones(2), f)
    weights[0] = 3.0
    return first, apply(jnp.ones(2), f)
