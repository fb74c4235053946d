from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp


class Huber(NamedTuple):
    delta: float

    def loss(self, r):
        return jnp.minimum(r * r, self.delta)


class Ridge(NamedTuple):
    alpha: float

    def loss(self, r):
        return self.alpha * r * r


@partial(jax.jit, static_argnames="terms")
def total(r, terms):
    return sum(term.loss(r) for term in terms)


def main():
    r = jnp.array([3.0])
    return total(r, [Huber(0.5)]), total(r, [Ridge(0.5)])


def expected():
    r = jnp.array([3.0])
    return Huber(0.5).loss(r), Ridge(0.5).loss(r)
