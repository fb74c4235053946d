import jax
import jax.numpy as jnp


@jax.jit
def f(x, horizon, dt, train):
    return x * (horizon // dt) if train else x


def main():
    return (
        f(jnp.ones(2), 0.6, 0.2, True),
        f(jnp.ones(2), 0.9, 0.3, True),
        f(jnp.ones(2), 0.7, 0.1, True),
        f(jnp.ones(2), 0.3, 0.1, True),
        f(jnp.ones(2), 0.5, 0.01, True),
    )
