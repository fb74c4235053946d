import jax
import jax.numpy as jnp
import numpy as np

PRIOR = np.ones(3, np.float32)


def sharpen(table):
    values = table.astype(np.float32, copy=False)
    values *= 2


@jax.jit
def posterior(x, normalise):
    p = x * PRIOR
    return p / 3 if normalise else p


def main():
    first = np.array(posterior(jnp.ones(3), True))
    sharpen(PRIOR)
    return first, posterior(jnp.ones(3), True)
