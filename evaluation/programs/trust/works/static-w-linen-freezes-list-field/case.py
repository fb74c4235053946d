from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp


class MLP(nn.Module):
    widths: list

    @nn.compact
    def __call__(self, x):
        return scale(x, self.widths)


@partial(jax.jit, static_argnums=1)
def scale(x, widths):
    return x * sum(widths)


def main():
    return MLP([2, 3]).apply({}, jnp.ones(2))
