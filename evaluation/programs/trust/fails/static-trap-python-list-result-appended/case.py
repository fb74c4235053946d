import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def f(x, split):
    return {"parts": [x], "count": 1} if split else None


def main():
    out = f(jnp.ones(2), True)
    return out["parts"] * out["count"], np.zeros(1) + isinstance(out["count"], int)
