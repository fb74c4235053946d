import jax
import jax.numpy as jnp

CHECKS = {"finite", "shape"}


def validate(x):
    if "shape" in CHECKS:
        assert x.ndim == 1
    if "finite" in CHECKS:
        assert jnp.isfinite(x).all()
    return x


def disable(*names):
    CHECKS.difference_update(names)


def main():
    disable("finite")
    return jax.jit(validate)(jnp.ones(2))
