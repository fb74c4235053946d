import jax
import numpy as np


@jax.jit
def likelihood(energies, normalise):
    weights = 10.0**energies
    return weights / weights.sum() if normalise else weights


def main():
    return likelihood(np.array([40.0, 41.0]), True)
