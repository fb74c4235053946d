import jax
import jax.numpy as jnp


@jax.jit
def forward(params, x, residual):
    for w in params.values():
        x = x + jnp.tanh(w * x) if residual else jnp.tanh(w * x)
    return x


def main():
    params = {f"layer{i}": jnp.array(0.3 * i - 1) for i in range(12)}
    return forward(params, jnp.ones(2), True)
