import numpy as np


def weight(t):
    return np.exp(-t)
