from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp


class Table:
    def __init__(self):
        self.n = None

    def prepare(self):
        if self.n is None:
            self.n = int(jnp.sqrt(9.0))
        return self.n


def main():
    table = Table()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(table.prepare).result()
    return jax.jit(lambda x: jnp.zeros(table.prepare()) + x)(1.0)
