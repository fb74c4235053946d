import importlib

import jax
import jax.numpy as jnp
import numpy as np
from decay import weight


def main():
    module = importlib.import_module("de" + "cay")
    return jax.jit(weight)(jnp.ones(2)), np.log(module.__dict__["weight"](200.0))
