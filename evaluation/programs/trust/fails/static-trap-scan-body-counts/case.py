import jax
from jax import lax


@jax.jit
def f(x, n):
    steps = []

    def body(c, _):
        steps.append(1)
        return c + len(steps), None

    return lax.scan(body, x, length=n)[0]


def main():
    return f(0.0, 3)
