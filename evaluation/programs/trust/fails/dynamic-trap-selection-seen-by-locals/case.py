import jax
import jax.numpy as jnp


@jax.jit
def f(x):
    kept = x[x > 0]
    total = kept.sum()
    return {k: v.sum() for k, v in sorted(locals().items()) if k != "x"}


def main():
    return f(jnp.array([1.0, -1.0]))
