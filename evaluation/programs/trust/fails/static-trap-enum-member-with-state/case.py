import enum

import jax
import jax.numpy as jnp


class Phase(enum.Enum):
    WARM = [0.1]
    MAIN = [1.0]


@jax.jit
def f(x, phase):
    return x * phase.value[0]


def main():
    first = f(jnp.ones(2), Phase.WARM)
    Phase.WARM.value[0] = 0.5
    return first, f(jnp.ones(2), Phase.WARM)
