import jax
import jax.numpy as jnp


def update(x, report):
    x = x * 0.5
    if report:
        print(f"norm {float(jnp.linalg.norm(x)):.3f}")
    return x


fast = jax.jit(update, static_argnames="report")


def main():
    x = jnp.ones(2)
    for step in range(20):
        report = step % 10 == 0
        x = update(x, report) if report else fast(x, report)
    return x
