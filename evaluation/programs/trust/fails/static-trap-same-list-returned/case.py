import jax
import jax.numpy as jnp


@jax.jit
def prune(layers, keep):
    return layers if keep else layers[:1]


def main():
    layers = [jnp.ones(2), jnp.zeros(2)]
    pruned = prune(layers, True)
    pruned.append(jnp.ones(2))
    return len(layers)
