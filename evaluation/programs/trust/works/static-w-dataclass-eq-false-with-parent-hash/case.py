import dataclasses
from functools import partial

import jax
import jax.numpy as jnp


@dataclasses.dataclass(frozen=True)
class Base:
    n: int


@dataclasses.dataclass(frozen=True, eq=False)
class WithTable(Base):
    table: list


@dataclasses.dataclass(unsafe_hash=True)
class Loose:
    n: int
    cache: dict = dataclasses.field(default_factory=dict, hash=False)


@partial(jax.jit, static_argnums=(0, 1))
def f(a, b, x):
    return jnp.zeros(a.n + b.n) + x


def main():
    return f(WithTable(2, [1]), Loose(1), 1.0)
