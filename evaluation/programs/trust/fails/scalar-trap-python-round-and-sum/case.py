import jax
import jax.numpy as jnp


@jax.jit
def f(x, flags, rate, train):
    return (x * sum(flags), round(rate) * 2**30 * 4, divmod(rate, 0.1)[0]) if train else x


def main():
    return f(jnp.ones(2), (True, True), 0.5, True), f(jnp.ones(2), (True, True), 1.0, True)
