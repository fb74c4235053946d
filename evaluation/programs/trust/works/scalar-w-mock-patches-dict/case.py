from unittest import mock

import jax

FLAGS = {"validate": True}


@jax.jit
def f(x):
    if FLAGS["validate"]:
        assert x > 0
    return x


def main():
    with mock.patch.dict(FLAGS, validate=False):
        return f(1.0)
