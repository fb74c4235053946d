import jax
import jax.numpy as jnp
import numpy as np

TABLE = np.ones((2, 3), np.float32)
LOW, HIGH = TABLE


@jax.jit
def step(x, on):
    return x * LOW if on else x


def main():
    first = np.array(step(jnp.ones(3), True))
    TABLE[0, 0] = 5.0
    return first, step(jnp.ones(3), True)
