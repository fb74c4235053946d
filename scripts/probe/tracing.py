"""Calls under a real trace, never compiled, and words for what they return."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import jax
import numpy as np

from probe.samples import leaves, mapped


class Traced:
    """Marks a leaf of the arguments that is to arrive as a tracer."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Outcome(NamedTuple):
    raises: str = ""
    # The exception is one of JAX's own about tracers, or was caused by one.
    about_tracer: bool = False
    result: str = ""
    kind: str = ""
    shape: tuple[int, ...] | None = None
    traced: bool = False


def is_array(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray | np.generic | jax.Array)


def is_numeric(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray | int | float)


def trace_arrays(value: Any) -> Any:
    return mapped(lambda leaf: Traced(leaf) if isinstance(leaf, np.ndarray) else leaf, value)


def trace_numbers(value: Any) -> Any:
    return mapped(lambda leaf: Traced(leaf) if is_numeric(leaf) else leaf, value)


def on_device(value: Any) -> Any:
    return mapped(
        lambda leaf: jax.device_put(leaf) if isinstance(leaf, np.ndarray) else leaf, value
    )


def kind_of(array: Any) -> str:
    kinds = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}
    return kinds.get(getattr(array.dtype, "kind", ""), "")


def describe(result: Any) -> Outcome:
    parts = list(leaves(result))
    arrays = [part for part in parts if is_array(part)]
    if not arrays:
        return Outcome(result="host")
    if len(arrays) < len(parts) or isinstance(result, dict):
        return Outcome()
    return Outcome(
        result="array" if is_array(result) else "tuple",
        kind=unanimous(kind_of(array) for array in arrays),
        shape=result.shape if is_array(result) else None,
        traced=all(isinstance(array, jax.core.Tracer) for array in arrays),
    )


def failure(error: Exception) -> Outcome:
    chain = (error, error.__cause__, error.__context__)
    about_tracer = any(type(link).__module__ == "jax.errors" for link in chain)
    return Outcome(type(error).__name__, about_tracer)


def attempt(call: Callable[[Any], Any], arguments: Any) -> Outcome:
    try:
        return describe(call(arguments))
    except Exception as error:
        return failure(error)


def under_jit(call: Callable[[Any], Any], arguments: Any) -> Outcome:
    """What `call(arguments)` does inside a jitted function whose inputs are the marked leaves."""
    seen: list[Outcome] = []

    def body(*tracers: Any) -> None:
        supply = iter(tracers)
        filled = mapped(lambda leaf: next(supply) if isinstance(leaf, Traced) else leaf, arguments)
        seen.append(attempt(call, filled))

    inputs = [leaf.value for leaf in leaves(arguments) if isinstance(leaf, Traced)]
    jax.eval_shape(body, *inputs)
    return seen[0]


class _Seen(Exception):
    """Leaves `grad` before it transposes anything."""


def keeps_gradient(call: Callable[[Any], Any], arguments: Any) -> bool:
    """Whether differentiating the float arrays gives a result that `grad` still traces.

    The outer trace only stands in for concrete values, so that nothing is compiled.
    """

    def is_float(leaf: Any) -> bool:
        return isinstance(leaf, jax.core.Tracer) and kind_of(leaf) == "float"

    def outer(staged: Any) -> None:
        def inner(tracers: list[Any]) -> Any:
            supply = iter(tracers)
            result = call(mapped(lambda leaf: next(supply) if is_float(leaf) else leaf, staged))
            kept.append(all(type(part) is type(tracers[0]) for part in leaves(result)))
            raise _Seen

        jax.grad(inner)([leaf for leaf in leaves(staged) if is_float(leaf)])

    kept: list[bool] = []
    under_jit(outer, trace_arrays(arguments))
    return kept == [True]


def keeps_batch(call: Callable[[Any], Any], arguments: Any, name: str) -> bool:
    """Whether mapping over one parameter gives a result that `vmap` still traces."""

    def outer(staged: Any) -> None:
        def inner(tracer: Any) -> None:
            result = call({**staged, name: tracer})
            lost.append(not any(type(part) is type(tracer) for part in leaves(result)))

        jax.vmap(inner)(staged[name][None])

    lost: list[bool] = []
    under_jit(outer, trace_arrays(arguments))
    return lost != [True]


def unanimous(words: Iterable[str]) -> str:
    distinct = set(words)
    return distinct.pop() if len(distinct) == 1 else ""


def dtype_rule(pairs: set[tuple[str, str]]) -> str:
    """The word for how the result's kind follows from the data's, given (data, result) pairs."""
    results = {result for _, result in pairs}
    if not results or "" in results:
        return ""
    if len(results) == 1 and "complex" not in results:
        return results.pop()
    if "bool" not in results:
        return "numeric"
    return "same" if all(given == result for given, result in pairs) else ""
