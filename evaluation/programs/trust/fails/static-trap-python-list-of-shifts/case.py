import jax
import jax.numpy as jnp


@jax.jit
def probabilities(counts, smooth):
    if smooth:
        counts = [c + 1 for c in counts]
    return jnp.array([c / sum(counts) for c in counts])


def main():
    return probabilities([2_000_000_000, 1_000_000_000], True)
