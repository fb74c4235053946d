import jax.numpy as jnp

from ops import OPS

def main():
    return [op(jnp.ones(2), None) for _, op in sorted(OPS.items())]
