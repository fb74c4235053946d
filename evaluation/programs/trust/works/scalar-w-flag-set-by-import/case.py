import jax.numpy as jnp

import fast  # noqa: F401
from train import step

def main():
    return step(jnp.ones(2))
