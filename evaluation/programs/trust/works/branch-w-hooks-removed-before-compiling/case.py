import jax
import jax.numpy as jnp
import numpy as np


class Model:
    def __init__(self):
        self.hooks = [self.check]

    def check(self, x):
        assert not np.isnan(x).any()

    def __call__(self, x):
        for hook in self.hooks:
            hook(x)
        return x * 2


def main():
    model = Model()
    first = model(jnp.ones(2))
    model.hooks.remove(model.check)
    second = Model()
    del second.hooks[:]
    return first, jax.jit(model)(jnp.ones(2)), jax.jit(second)(jnp.ones(2))
