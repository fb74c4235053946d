"""When two results count as the same."""

import numpy as np
import pytest

from jaxlint.verify.worker.compare import Leaf, Snapshot, compare


def snapshot(result, dtype="float32", argument=1.0, changes=False):
    stored = "float32" if dtype == "bfloat16" else dtype
    given = Leaf("[0]", "float32", np.float32(argument))
    return Snapshot([given], [Leaf("['loss']", dtype, np.array(result, stored))], changes)


@pytest.mark.parametrize(
    ("old", "new", "dtype", "verdict"),
    [
        (1.0, 1.00002, "float32", "same"),
        (1.0, 1.002, "float32", "different"),
        (1.0, 1.002, "float16", "same"),
        (1.0, 1.02, "bfloat16", "same"),
        (1.0, 1.2, "bfloat16", "different"),
        (0.0, 3e-8, "float32", "same"),
        (10**9, 10**9 + 1, "int32", "different"),
        (True, False, "bool", "different"),
        (np.nan, np.nan, "float32", "same"),
        (np.inf, np.inf, "float32", "same"),
        (1.0, np.nan, "bfloat16", "different"),
        (np.inf, -np.inf, "float32", "different"),
        ([1.0], [1.0, 1.0], "float32", "different"),
        ([], [], "float32", "same"),
        (1j, -1j, "complex64", "different"),
    ],
)
def test_tolerance_suits_the_dtype(old, new, dtype, verdict):
    assert compare(snapshot(old, dtype), snapshot(new, dtype))[0] == verdict


def test_a_difference_names_the_output_and_shows_the_values():
    _, detail = compare(snapshot([[1, 2], [3, 4]]), snapshot([[1, 2], [np.nan, 4]]))
    assert (
        detail == "`result['loss'][1, 0]` is nan, and 3.0 in the original (1 of 4 elements differ)"
    )


def test_calls_on_other_arguments_prove_no_difference():
    assert compare(snapshot(1.0), snapshot(2.0, argument=1.01))[0] == "unpaired"


def test_a_lost_change_to_an_argument_is_told_apart():
    assert compare(snapshot(1.0, changes=True), snapshot(1.0))[0] == "mutation"


@pytest.mark.parametrize(
    ("argument", "old", "new", "host", "verdict"),
    [
        ("float32 jax", "int32 jax", "float32 jax", False, "different"),
        ("float32 jax", "int64 python", "float32 jax", False, "same"),
        ("float64 numpy", "float64 numpy", "float32 jax", False, "same"),
        ("float64 numpy", "float64 numpy", "float32 jax", True, "different"),
        ("int64 python", "int64 python", "int32 jax", True, "different"),
        ("float32 jax", "float64 python", "float32 jax", True, "same"),
    ],
)
def test_equal_values_of_another_type(argument, old, new, host, verdict):
    def leaf(text):
        dtype, origin = text.split()
        return Leaf("", dtype, np.ones((), dtype), origin)

    before, after = (Snapshot([leaf(argument)], [leaf(x)], False, host) for x in (old, new))
    assert compare(before, after)[0] == verdict
