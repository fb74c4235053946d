"""Flax: `linen`, `nnx`, `struct` and `TrainState`."""
