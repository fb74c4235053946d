import jax
import jax.numpy as jnp


class Keys:
    def __init__(self, key):
        self.key = key

    @property
    def fresh(self):
        self.key, sub = jax.random.split(self.key)
        return jax.random.normal(sub, ())


def f(x, key):
    keys = Keys(key)
    y = x + keys.fresh if x > 0 else x
    return y + keys.fresh


def main():
    return jax.vmap(f)(jnp.array([-1.0]), jax.random.split(jax.random.key(0), 1))


def expected():
    return f(jnp.float32(-1.0), jax.random.split(jax.random.key(0), 1)[0])[None]
