import jax
import numpy as np


class Singleton(type):
    _made = {}

    def __call__(cls, *args):
        if cls not in cls._made:
            cls._made[cls] = super().__call__(*args)
        return cls._made[cls]


class Grid(metaclass=Singleton):
    def __init__(self, n):
        self.points = np.arange(n)


@jax.jit
def f(x, n):
    return x * Grid(n).points


def main():
    Grid(3)
    return f(1.0, 3)
