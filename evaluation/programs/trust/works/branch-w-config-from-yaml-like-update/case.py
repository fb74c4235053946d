import jax

import json


class Config:
    def __init__(self):
        self.adaptive = True
        self.tolerance = 0.1

    @classmethod
    def load(cls, text):
        config = cls()
        config.__dict__.update(json.loads(text))
        return config


def main():
    config = Config.load('{"adaptive": false}')

    def solve(x):
        while config.adaptive and x > config.tolerance:
            x = x / 2
        return x

    return jax.jit(solve)(1.0)
