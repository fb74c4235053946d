import jax
import jax.numpy as jnp
import numpy as np


def loss(x, check=False):
    if check and not jnp.isfinite(x).all():
        raise ValueError
    return (x**2).sum()


fast = jax.jit(loss, static_argnames="check")


def main():
    out = []
    for i, x in enumerate(np.ones((6, 2))):
        if i < 1:
            out.append(loss(x, check=True))
            continue
        out.append(fast(x, check=i < 1))
    return out
