import jax
import jax.numpy as jnp


@jax.jit
def f(x, on):
    return jax.nn.relu(x) if on else x


def main():
    first = f(-jnp.ones(2), True)
    original = jax.nn.relu
    jax.nn.relu = jax.nn.softplus
    try:
        return first, f(-jnp.ones(2), True)
    finally:
        jax.nn.relu = original
