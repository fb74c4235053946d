"""Quality control for raw readings."""

import jax
import jax.numpy as jnp

FROST = 0.0


def smooth(readings, passes):
    """A three-point moving average, applied several times."""
    for _ in range(passes):
        padded = jnp.pad(readings, 1, mode="edge")
        readings = (padded[:-2] + padded[1:-1] + padded[2:]) / 3
    return readings


@jax.jit
def clean(readings, passes):
    """Replace the spikes that a loose contact causes, then smooth."""
    typical = jnp.median(readings)
    spikes = jnp.abs(readings - typical) > 25.0
    return smooth(jnp.where(spikes, typical, readings), passes)


@jax.jit
def frost_degree_hours(temperatures):
    """The total depth of frost, which is what damages a crop."""
    (frosty,) = jnp.nonzero(temperatures < FROST)
    depth = FROST - temperatures
    return depth[frosty].sum()


@jax.jit
def thaw_mean(temperatures):
    thawed = temperatures > FROST
    return temperatures[thawed].mean()
