import jax.numpy as jnp
from flax import nnx


class Block(nnx.Module):
    def __init__(self):
        self.calibrating = True
        self.w = nnx.Param(jnp.ones(2))

    def __call__(self, x):
        return x * float(x.sum()) if self.calibrating else x * self.w


def main():
    model = Block()
    for _, module in nnx.iter_modules(model):
        module.calibrating = False
    return nnx.jit(lambda m, x: m(x))(model, jnp.ones(2))
