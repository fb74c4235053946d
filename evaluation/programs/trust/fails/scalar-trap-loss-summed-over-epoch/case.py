import jax
import jax.numpy as jnp


@jax.jit
def batch_loss(x):
    return float(jnp.sum(x**2))


def main():
    losses = [batch_loss(jnp.array([4096.0, 1.0 * i])) for i in range(2)]
    losses.append(batch_loss(jnp.array([0.5, 0.5])))
    return sum(losses) - 2 * 4096.0**2
