import jax
import jax.numpy as jnp
from jax.experimental import checkify


def entropy_term(p):
    if p > 0:
        return -p * jnp.log(p)
    return 0.0 * p


def main():
    checked = jax.jit(checkify.checkify(entropy_term, errors=checkify.float_checks))
    error, value = checked(jnp.float32(0.0))
    return error.get() is None, value


def expected():
    return True, 0.0
