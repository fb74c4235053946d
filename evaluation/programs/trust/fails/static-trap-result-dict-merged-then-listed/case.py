import jax
import jax.numpy as jnp


@jax.jit
def metrics(x, full):
    return {"loss": x.sum(), "accuracy": x.mean() if full else x.min()}


def main():
    row = {"epoch": 1.0, **metrics(jnp.arange(4.0), True)}
    return jnp.array(list(row.values()))
