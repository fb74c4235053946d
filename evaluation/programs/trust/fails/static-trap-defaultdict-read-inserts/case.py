import collections
import itertools

import jax
import jax.numpy as jnp

IDS = collections.defaultdict(itertools.count(1).__next__)


@jax.jit
def f(x, name):
    return x * IDS[name] / len(IDS)


def main():
    return f(jnp.ones(2), "a"), f(jnp.ones(2), "b"), f(jnp.ones(2), "a")
