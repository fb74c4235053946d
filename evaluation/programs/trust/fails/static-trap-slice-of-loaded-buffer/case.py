import jax
import jax.numpy as jnp
import numpy as np


def make_buffer():
    store = np.ones((2, 3), np.float32)
    return store, store[0]


STORE, ROW = make_buffer()


@jax.jit
def step(x, on):
    return x * ROW if on else x


def main():
    first = np.array(step(jnp.ones(3), True))
    STORE[0, 0] = 5.0
    return first, step(jnp.ones(3), True)
