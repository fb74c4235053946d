"""Flax: `linen`, `nnx`, `struct` and `TrainState`."""

from jaxlint.models.ecosystem.flax import linen, nnx, struct

# Importing these registers their models.
__all__ = ["linen", "nnx", "struct"]
