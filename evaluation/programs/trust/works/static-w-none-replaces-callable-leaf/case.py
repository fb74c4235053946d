import equinox as eqx
import jax
import jax.numpy as jnp


@jax.jit
def norm(tree):
    return sum((v**2).sum() for v in jax.tree.leaves(tree))


def main():
    model = {"w": jnp.ones(2), "activation": jnp.tanh, "name": "net"}
    arrays = jax.tree.map(lambda v: v if hasattr(v, "dtype") else None, model)
    others = {k: v for k, v in model.items() if not callable(v) and type(v) is not str}
    return norm(arrays), norm(others), norm(eqx.filter(model, eqx.is_inexact_array))
