import jax
import jax.numpy as jnp

from concurrent.futures import ThreadPoolExecutor

@jax.jit
def sweep(layers):
    layers[0] = 2 * layers[0]
    return layers

def main():
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(sweep, [jnp.ones(2), jnp.ones(3)]).result()