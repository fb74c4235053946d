import jax
import jax.numpy as jnp


def loss(x):
    parts = {"fit": x.sum(), "size": jnp.linalg.norm(x)}
    if parts["fit"] > 1.0:
        return parts["size"]
    return parts["fit"]


def main():
    return jax.jit(jax.grad(loss))(jnp.zeros(3))
