import jax
import jax.numpy as jnp

import pickle


class Scaler:
    def __init__(self):
        self.scale = None

    def __call__(self, x):
        if self.scale is None:
            self.scale = float(x.std())
        return x / self.scale

    def load(self, blob):
        self.__dict__ = pickle.loads(blob)


def main():
    scaler = Scaler()
    scaler.load(pickle.dumps({"scale": 2.0}))
    return jax.jit(scaler)(jnp.arange(2.0))
