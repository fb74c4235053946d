import jax
import jax.numpy as jnp
import numpy as np

FREQUENCIES = 10000.0 ** np.linspace(0, 1, 4)


@jax.jit
def embed(t, level):
    return jnp.sin(t * FREQUENCIES[level % 4])


def main():
    return embed(jnp.arange(3.0), jnp.array(3)), embed(np.arange(3.0) * 100.1, jnp.array(2))
