from typing import NamedTuple

import jax
import jax.numpy as jnp


class Stats(NamedTuple):
    mean: jax.Array
    std: jax.Array


def loss(x):
    s = Stats(x.mean(), x.std())
    return s.std + s.mean if s.mean > 1.0 else s.mean


def main():
    return jax.jit(jax.grad(loss))(jnp.zeros(3))
