import argparse
import json

import jax
import jax.numpy as jnp


def loss(x, args):
    if args.debug:
        assert float(x.sum()) > 0
    return x.sum()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--no-debug", dest="debug", action="store_false")
    args = argparse.Namespace(debug=True)
    parser.parse_args(["--no-debug"], namespace=args)
    return jax.jit(lambda x: loss(x, args))(jnp.ones(2))
