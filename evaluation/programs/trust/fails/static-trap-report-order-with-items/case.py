import jax
import jax.numpy as jnp


@jax.jit
def scores(x, squared):
    e = x**2 if squared else jnp.abs(x)
    return {"mean": e.mean(), "max": e.max(), "first": e[0]}


def main():
    return jnp.array([value for name, value in scores(jnp.arange(3.0), True).items()])
