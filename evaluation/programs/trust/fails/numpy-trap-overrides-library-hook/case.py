import jax
import jax.numpy as jnp
import numpy as np
import scipy.stats


class Tail(scipy.stats.rv_continuous):
    def _pdf(self, x):
        return np.exp(-x)


TAIL = Tail(a=0)


def main():
    return jax.jit(lambda x: TAIL._pdf(x))(jnp.ones(2)), TAIL.logpdf(200.0)
