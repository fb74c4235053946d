import jax


def clip(x):
    return x if x > 0 else 0.0


class Debugging:
    def start(self):
        self.manager = jax.disable_jit()
        self.manager.__enter__()

    def stop(self):
        self.manager.__exit__(None, None, None)


def main():
    session = Debugging()
    session.start()
    out = jax.jit(clip)(1.0)
    session.stop()
    return out
