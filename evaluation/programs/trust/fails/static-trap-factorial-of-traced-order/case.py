import jax
import jax.numpy as jnp


@jax.jit
def series_term(x, k, terms):
    product = 1
    for i in range(terms):
        product *= k + i
    return x / product


def main():
    return series_term(jnp.ones(1) * 1e12, 10, 12)
