import jax
import jax.numpy as jnp
import numpy as np


class Box:
    def __init__(self, value):
        self.value = value

    def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
        return Box(getattr(jnp, ufunc.__name__)(*(getattr(i, "value", i) for i in inputs)))

    def __array_function__(self, func, types, args, kwargs):
        return Box(getattr(jnp, func.__name__)(*(getattr(i, "value", i) for i in args)))


@jax.jit
def f(x):
    return np.add(Box(x), x).value, np.dot(Box(x), x).value


def main():
    return f(jnp.ones(2))
