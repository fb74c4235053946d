import unittest

import jax


def clip(x):
    return x if x > 0 else 0.0


class Eager(unittest.TestCase):
    def setUp(self):
        self.enterContext(jax.disable_jit())


class TestClip(Eager):
    def test_clip(self):
        self.assertEqual(jax.jit(clip)(1.0), 1.0)
