import jax
import jax.numpy as jnp


@jax.jit
def step(x, lookup):
    return x * lookup("rate")


def main():
    settings = {"rate": 0.5}
    get = settings.get
    first = step(jnp.ones(2), get)
    settings["rate"] = 2.0
    return first, step(jnp.ones(2), get)
