import jax
import jax.numpy as jnp


def layer(params, x, initialise):
    if initialise:
        params = {"scale": 1 / max(float(x.std()), 1e-3)}
    return params, x * params["scale"]


def main():
    params, out = None, []
    for step in range(10):
        apply = layer if step == 0 else jax.jit(layer, static_argnums=2)
        params, y = apply(params, jnp.arange(3.0), step == 0)
        out.append(y)
    return out
