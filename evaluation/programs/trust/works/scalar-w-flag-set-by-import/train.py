import jax

from config import CONFIG

@jax.jit
def step(x):
    if CONFIG.checks:
        assert float(x.sum()) > 0
    return x