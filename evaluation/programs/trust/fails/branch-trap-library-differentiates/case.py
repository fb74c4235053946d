import jax
import jax.numpy as jnp
import scipy.optimize
from jax.scipy.optimize import minimize


def cost(p):
    x = p[0]
    return jnp.sqrt(x) + x if x > 1.0 else (x + 1.0) ** 2


def main():
    return minimize(cost, jnp.array([0.0]), method="BFGS").x


def expected():
    return jnp.array([-1.0])
