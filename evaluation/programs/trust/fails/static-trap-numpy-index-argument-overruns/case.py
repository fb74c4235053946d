import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def lookup(table, ids, scale):
    rows = table[ids]
    return rows * 2 if scale else rows


def main():
    out = []
    for ids in (np.array([0, 1]), np.arange(5)[3:]):
        try:
            out.append(lookup(np.ones(3, np.float32), ids, True))
        except IndexError:
            out.append(jnp.zeros(2))
    return out
