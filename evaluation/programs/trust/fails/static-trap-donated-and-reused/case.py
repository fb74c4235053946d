from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, donate_argnums=0)
def scale(x, double):
    return x * 2 if double else x + 1


def main():
    x = jnp.ones(1024)
    y = scale(x, True)
    return (x + y).sum()
