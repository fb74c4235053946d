import warnings

import jax
import jax.numpy as jnp


@jax.jit
def shrink(x, legacy):
    if legacy:
        warnings.warn("legacy scaling", DeprecationWarning)
    return x / 2


def main():
    first = shrink(jnp.ones(2), True)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            return first, shrink(jnp.ones(2), True)
        except DeprecationWarning:
            return first, jnp.zeros(2)
