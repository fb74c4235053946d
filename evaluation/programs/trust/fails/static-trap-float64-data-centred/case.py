import jax
import numpy as np


@jax.jit
def variance(x, unbiased):
    mean_square = (x**2).mean() - x.mean() ** 2
    return mean_square * len(x) / (len(x) - 1) if unbiased else mean_square


def main():
    prices = 10000 + np.linspace(0, 1, 5)
    return variance(prices, True)
