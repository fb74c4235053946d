import jax
import jax.numpy as jnp


@jax.jit
def f(x, a, b):
    return x if a + b == 0.3 else -x


def main():
    return f(jnp.ones(2), 0.1, 0.2)
