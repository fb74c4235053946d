import jax
import jax.numpy as jnp


@jax.jit
def costs(x, squared):
    return {"walk": x**2 if squared else x, "drive": x}


def main():
    table = costs(jnp.array(1.0), True)
    return len(min(table, key=table.get))
