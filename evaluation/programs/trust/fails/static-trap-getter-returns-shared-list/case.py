import jax
import jax.numpy as jnp


class Registry:
    _items = {"weights": [1.0]}

    @classmethod
    def get(cls, name):
        return cls._items[name]


WEIGHTS = Registry.get("weights")


@jax.jit
def step(x, n):
    return x[:n] * WEIGHTS[0]


def main():
    first = step(jnp.ones(3), 2)
    Registry._items["weights"][0] = 2.0
    return first, step(jnp.ones(3), 2)
