from functools import partial

import jax
import jax.numpy as jnp

import inspect


def with_scale(f):
    def wrapper(*args, **kwargs):
        return 2 * f(*args, **kwargs)

    wrapper.__signature__ = inspect.signature(f)
    return wrapper


@partial(jax.jit, static_argnames="n")
@with_scale
def f(x, n):
    return jnp.zeros(n) + x


def main():
    return f(1.0, 3)
