import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse


@jax.jit
def f(x, sparse):
    return scipy.sparse.random(2, 2, density=1.0).toarray() @ x if sparse else x


def main():
    np.random.seed(0)
    return f(jnp.ones(2), True), f(jnp.ones(2), True)
