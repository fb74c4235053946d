import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist


@jax.jit
def noise(x, scaled):
    z = numpyro.sample("z", dist.Normal())
    return x * z if scaled else z


def main():
    with numpyro.handlers.seed(rng_seed=0):
        first = noise(jnp.ones(2), True)
    with numpyro.handlers.seed(rng_seed=1):
        return first, noise(jnp.ones(2), True)
