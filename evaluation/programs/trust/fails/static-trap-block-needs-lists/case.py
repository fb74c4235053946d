from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames="layout")
def assemble(x, layout):
    return jnp.block(layout) * x


def main():
    return assemble(2.0, [[1.0, 2.0], [3.0, 4.0]])


def expected():
    return jnp.block([[1.0, 2.0], [3.0, 4.0]]) * 2.0
