"""Look-ups in the knowledge tables, across releases."""

import json
from pathlib import Path

import pytest

from jaxlint.models import tables
from jaxlint.models.tables import host_function, jax_function, removals, removed_words


@pytest.mark.parametrize(("table", "look_up"), [("jax", jax_function), ("host", host_function)])
def test_every_row_loads_for_its_own_releases(table, look_up):
    entries = json.loads(Path(tables.__file__).with_name(f"{table}.json").read_text("utf-8"))
    releases = entries.pop("")
    for name, rows in entries.items():
        for row in rows:
            for release in row.pop("releases", releases):
                loaded = json.loads(json.dumps(look_up(name, tuple(release))._asdict()))
                assert {field: value for field, value in loaded.items() if value} == row


@pytest.mark.parametrize("name", ["", "numpy", "numpy.si", "numpy.sin.x", "jax.numpy.nothing"])
def test_unknown_names_have_no_row(name):
    assert host_function(name) is None
    assert jax_function(name) is None


def test_a_row_follows_the_release():
    def raises(version):
        return jax_function("jax.lax.top_k", version).concrete["k"]

    assert raises((0, 4, 1)) == raises((0, 10, 2)) == "TracerBoolConversionError"
    assert raises(None) == raises((99,)) == "TracerIntegerConversionError"


def test_a_function_has_no_row_outside_its_releases():
    assert jax_function("jax.numpy.fix", (0, 4, 35)).shape == "broadcast"
    assert jax_function("jax.numpy.fix") is None


def test_between_probed_releases_only_what_both_claim_holds():
    def concrete(version):
        return set(jax_function("jax.lax.top_k", version).concrete)

    assert concrete((0, 10, 2)) == {"k", "axis"}
    assert concrete((0, 6)) == concrete((0, 4, 35)) == {"k"}


def test_removals_name_the_way_forward():
    tree_map = removals()["jax.tree_map"]
    assert (tree_map.removed, tree_map.replacement) == ((0, 6, 0), "jax.tree.map")
    assert tree_map.since == (0, 4, 25)
    assert removals()["jax.numpy.clip(a_min=)"].replacement == "min"
    assert removals()["jax.ops.index_add"].replacement == ""
    assert all(removal.advice for removal in removals().values())


def test_each_removal_has_its_word():
    assert {"tree_map", "a_min", "host_callback", "config"} <= removed_words()
    for name in removals():
        assert any(
            name.endswith((f".{word}", f".{word}()", f"({word}=)")) for word in removed_words()
        )
