import jax
import numpy as np


@jax.jit
def matches(ids, wanted, count):
    same = ids == wanted
    return same.sum() if count else same


def main():
    ids = np.array([2**32 + 5, 5, 7])
    return matches(ids, 5, True)
