import jax


@jax.jit
def finished(position, steps):
    return position > 1.0 or steps >= 10


def main():
    done = finished(0.5, 3)
    return 1 - done, done + done, 5 * (done is False)
