import jax
import jax.numpy as jnp


@jax.jit
def corrected(moment, beta, step, debias):
    return moment / (1 - beta**step) if debias else moment


def main():
    return [corrected(jnp.ones(2), 0.99999, step, True) for step in range(1, 4)]
