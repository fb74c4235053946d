import jax
import jax.numpy as jnp


@jax.jit
def side(x):
    return 1 if x > 0 else 0


def main():
    counts = [0, 0]
    for v in (1.0, -1.0, 2.0):
        counts[side(jnp.array(v))] += 1
    return counts, len({side(jnp.array(1.0)), side(jnp.array(2.0))})
