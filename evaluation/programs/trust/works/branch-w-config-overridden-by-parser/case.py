import jax

import argparse


class Config:
    early_stop = True


def parse(argv):
    parser = argparse.ArgumentParser()
    parser.add_argument("--no-early-stop", dest="early_stop", action="store_false")
    config = Config()
    parser.parse_args(argv, namespace=config)
    return config


def main():
    config = parse(["--no-early-stop"])

    @jax.jit
    def solve(x):
        for _ in range(3):
            x = x / 2
            if config.early_stop and x < 0.1:
                break
        return x

    return solve(1.0)
