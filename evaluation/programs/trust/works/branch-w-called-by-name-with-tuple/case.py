import jax.numpy as jnp

import importlib

def main():
    return getattr(importlib.import_module("ops"), "total")([jnp.ones(2), jnp.ones(2)])
