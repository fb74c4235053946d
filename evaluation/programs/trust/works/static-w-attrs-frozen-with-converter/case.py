from functools import partial

import attrs
import jax
import jax.numpy as jnp
import numpy as np


@attrs.define(hash=True)
class Config:
    sizes: tuple = attrs.field(converter=tuple)
    table: np.ndarray = attrs.field(eq=False, factory=lambda: np.ones(2))


@partial(jax.jit, static_argnums=0)
def f(config, x):
    return jnp.zeros(config.sizes) + x * config.table


def main():
    return f(Config([2]), 1.0)
