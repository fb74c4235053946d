import jax
import jax.numpy as jnp


@jax.jit
def rollout(x, horizon: int):
    for _ in range(horizon):
        x = x * 2
    return x


def main():
    import itertools

    runs = itertools.starmap(rollout, zip(jnp.ones(2), jnp.arange(1, 3)))
    return rollout(1.0, 2), list(runs)
