import jax.numpy as jnp
from flax import nnx


class Block(nnx.Module):
    def __init__(self):
        self.deterministic = False
        self.w = nnx.Param(jnp.ones(2))

    def __call__(self, x):
        return x * self.w if self.deterministic else x * float(x.sum())


@nnx.jit
def run(model, x):
    return model(x)


def main():
    model = Block()
    model.eval()
    return run(model, jnp.ones(2))
