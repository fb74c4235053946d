import jax
import jax.numpy as jnp

import json

DEFAULTS = {"strict": True}


def solve(x, **options):
    options = DEFAULTS | options
    if options["strict"] and (x < 0).any():
        raise ValueError
    return jnp.sqrt(x)


def main():
    overrides = json.loads('{"strict": false}')
    return jax.jit(lambda x: solve(x, **overrides))(jnp.ones(2))
