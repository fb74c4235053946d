import jax
import jax.numpy as jnp

import timeit

@jax.tree_util.register_static
class Size(int):
    pass

@jax.jit
def fill(x, n):
    return jnp.full(n, x)

def main():
    out = []
    timeit.timeit(lambda: out.append(fill(1.0, Size(2))), number=1)
    return out