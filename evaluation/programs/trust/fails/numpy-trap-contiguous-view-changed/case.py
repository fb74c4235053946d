import jax
import jax.numpy as jnp
import numpy as np

WEIGHTS = np.ones(3, np.float32)


@jax.jit
def score(x):
    return np.tanh(x) * jnp.asarray(WEIGHTS)


def main():
    first = np.array(score(jnp.ones(3)))
    flat = np.ascontiguousarray(WEIGHTS)
    flat[0] = 5.0
    return first, score(jnp.ones(3))
