import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def bucket(ids, size):
    return jnp.zeros(size).at[(ids * 1000003) % size].add(1)


def main():
    return bucket(np.array([5000, 40000, 123]), 7)
