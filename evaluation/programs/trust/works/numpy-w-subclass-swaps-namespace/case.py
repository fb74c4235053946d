import jax
import jax.numpy as jnp
import numpy as np

class Host:
    xp = np

    def norm(self, x):
        return self.xp.sqrt((x * x).sum())

    def compiled(self):
        return jax.jit(self.norm)

class Device(Host):
    xp = jnp

def make(name):
    return {"host": Host, "device": Device}[name.casefold()]()

def main():
    return make("Device").compiled()(jnp.ones(2)), Host().norm(np.ones(2))