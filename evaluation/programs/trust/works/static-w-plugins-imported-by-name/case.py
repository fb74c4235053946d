import jax

import importlib
from shapes import Circle


@jax.jit
def area(shape):
    return 3.14 * shape.radius**2


def main():
    for plugin in ("jax_support",):
        importlib.import_module(plugin)
    return area(Circle(2.0))
