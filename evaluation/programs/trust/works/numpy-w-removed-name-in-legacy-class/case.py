import jax
import jax.numpy as jnp
from packaging.version import Version


class Legacy:
    def product(self, x):
        return jnp.product(x)


class Modern:
    def product(self, x):
        return jnp.prod(x)


Backend = Legacy if Version(jax.__version__) < Version("0.4.16") else Modern


def main():
    return Backend().product(jnp.ones(2))
