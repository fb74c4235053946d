import jax
import jax.numpy as jnp


def root(x):
    return jnp.sqrt(x) if x > 0 else jnp.float32(0.0)


def main():
    compiled = jax.jit(root)(jnp.float32(4.0))
    with jax.debug_nans(True):
        return compiled, root(jnp.float32(-1.0))
