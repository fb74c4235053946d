"""Keep a call's arguments and results in a file, for `compare` to read."""

from __future__ import annotations

import itertools
import json
import os
from typing import Any, NamedTuple

import jax
import numpy as np

from .. import journal

# What one process may store, in bytes. Later calls go uncompared.
_BUDGET = 1 << 30
_spent = 0
_numbers = itertools.count()


class Leaf(NamedTuple):
    name: str
    dtype: str
    value: Any
    # The object that `value` was copied from.
    source: Any


def is_concrete(tree: Any) -> bool:
    return not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def is_differentiated(tree: Any) -> bool:
    names = {type(leaf).__name__ for leaf in jax.tree.leaves(tree)}
    return bool(names & {"JVPTracer", "LinearizeTracer"})


def affordable() -> bool:
    return _spent < _BUDGET


def capture(tree: Any) -> list[Leaf]:
    """Copies of a pytree's numbers. Taken before a call, since it may donate or change them."""
    found = []
    for path, leaf in jax.tree_util.tree_flatten_with_path(tree)[0]:
        if not isinstance(leaf, (jax.Array, np.ndarray, np.generic, bool, int, float, complex)):
            continue
        # It was donated to an earlier call. This call will raise for that.
        if isinstance(leaf, jax.Array) and leaf.is_deleted():
            continue
        is_key = isinstance(leaf, jax.Array) and leaf.dtype.name.startswith("key<")
        value = np.array(jax.random.key_data(leaf) if is_key else leaf)  # type: ignore[arg-type]
        dtype = value.dtype.name
        if "float" in dtype and value.dtype.itemsize in (1, 2):
            value = value.astype(np.float32)
        if value.dtype.kind in "biufc":
            found.append(Leaf(jax.tree_util.keystr(path), dtype, value, leaf))
    return found


def changed(arguments: list[Leaf]) -> list[Any]:
    """The NumPy arrays among a call's arguments that are no longer as they were."""
    return [
        leaf.source
        for leaf in arguments
        if isinstance(leaf.source, np.ndarray)
        and leaf.source.astype(leaf.value.dtype).tobytes() != leaf.value.tobytes()
    ]


def save(arguments: list[Leaf], result: Any, *, host: bool = False) -> str:
    """`host`: no transform stood between the caller and the function."""
    global _spent
    results = capture(result)
    about = {
        "arguments": [_about(leaf) for leaf in arguments],
        "results": [_about(leaf) for leaf in results],
        "changes_argument": bool(changed(arguments)),
        "host": host,
    }
    arrays = [leaf.value for leaf in arguments + results]
    _spent += sum(array.nbytes for array in arrays)
    path = os.path.join(journal.job["output"], f"{os.getpid()}-{next(_numbers)}.npz")
    np.savez(path, *arrays, about=np.array(json.dumps(about)))
    return path


def _about(leaf: Leaf) -> tuple[str, str, str]:
    if isinstance(leaf.source, jax.Array):
        return leaf.name, leaf.dtype, "weak" if getattr(leaf.source, "weak_type", 0) else "jax"
    numpy = isinstance(leaf.source, (np.ndarray, np.generic))
    return leaf.name, leaf.dtype, "numpy" if numpy else "python"
