import jax
import jax.numpy as jnp


@jax.jit
def total(flags, values):
    (chosen,) = jnp.nonzero(flags)
    return values[chosen].sum()


def main():
    return total(jnp.zeros(3, bool), jnp.zeros(0))
