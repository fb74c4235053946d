import jax
import jax.numpy as jnp

from types import SimpleNamespace

jax.tree_util.register_pytree_node(
    SimpleNamespace,
    lambda ns: (list(vars(ns).values()), tuple(vars(ns))),
    lambda keys, values: SimpleNamespace(**dict(zip(keys, values))),
)


@jax.jit
def step(state):
    return SimpleNamespace(x=state.x + state.v, v=state.v)


def main():
    return step(SimpleNamespace(x=jnp.ones(2), v=1.0)).x
