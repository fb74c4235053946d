import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def gaps(times, mean):
    steps = jnp.diff(times - times[0])
    return steps.mean() if mean else steps


def main():
    dates = np.array(["2024-01-01T00:00:00", "2024-01-01T00:00:20"], "datetime64[s]")
    return gaps(dates.astype(float), False)
