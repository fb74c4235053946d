from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames=("sizes", "options"))
def pool(x, sizes, options):
    return x.reshape(sizes) * options["gain"]


class Net(nn.Module):
    def setup(self):
        self.sizes = [2, 2]
        self.options = {"gain": 2}

    def __call__(self, x):
        return pool(x, self.sizes, self.options)


def main():
    return Net().apply({}, jnp.ones(4))
