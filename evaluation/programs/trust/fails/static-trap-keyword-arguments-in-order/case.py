import jax
import jax.numpy as jnp


@jax.jit
def stack(axis, **columns):
    return jnp.stack(list(columns.values()), axis)


def main():
    return stack(0, width=jnp.zeros(2), height=jnp.ones(2))
