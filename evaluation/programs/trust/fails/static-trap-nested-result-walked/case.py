import jax
import jax.numpy as jnp


@jax.jit
def losses(x, weighted):
    parts = {"reconstruction": x.sum(), "kl": x.max() * (2 if weighted else 1)}
    return {"total": sum(parts.values()), "parts": parts}


def main():
    out = losses(jnp.arange(3.0), True)
    return jnp.stack(list(out["parts"].values()))
