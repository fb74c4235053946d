"""The laws of `join`. `lattice.md` shows what it gives."""

from itertools import product

import pytest
from support.reveal import notation

from jaxlint import values as v
from jaxlint.engine.core import lattice
from jaxlint.engine.core.lattice import join, join_all

OUTER, INNER = (v.Trace(None, v.STAGED, None, born, 0) for born in (1, 2))


def tracer(name, kinds=v.STAGED, trace=OUTER, confidence=v.Confidence.OBSERVED, shape=(2,)):
    origin = v.Origin(trace, name, v.UNKNOWN, True)
    origin.tracer = v.Tracer(kinds, trace, frozenset([origin]), None, confidence, "float", shape)
    return origin.tracer


SAMPLES = [
    *(v.NONE, v.TRUE, v.Const(1), v.Const(2), v.Const(1.0), v.Const("a"), v.INT, v.STR),
    *(v.Array(True, "int", (2,)), v.Array(True, "float", (3,)), v.Array(False, "int", ())),
    *(tracer("x"), tracer("y", shape=(3,)), tracer("z", trace=INNER), v.UNKNOWN),
    *(v.Seq("tuple", [v.Const(1)]), v.Seq("tuple", [v.STR, v.NONE]), v.Seq("list", [], v.INT)),
    *(v.Dict({"a": v.Const(1)}), v.Dict({"a": v.FLOAT})),
]


@pytest.mark.parametrize("a", SAMPLES, ids=notation)
def test_the_order_does_not_matter(a):
    assert [notation(join(a, b)) for b in SAMPLES] == [notation(join(b, a)) for b in SAMPLES]


def test_joining_a_value_again_changes_nothing():
    for a, b in product(SAMPLES, repeat=2):
        both = join(a, b)
        assert notation(join(both, b)) == notation(both), (notation(a), notation(b))


def test_two_tracers_keep_both_sources_the_inner_trace_and_the_lower_confidence():
    both = join(tracer("x"), tracer("y", trace=INNER, confidence=v.Confidence.ASSUMED))
    assert {origin.name for origin in both.sources} == {"x", "y"}
    assert (both.trace, both.confidence) == (INNER, v.Confidence.ASSUMED)


def test_only_the_kinds_that_hold_on_both_paths_are_kept():
    both = join(tracer("x", v.STAGED | v.DIFFERENTIATED), tracer("y", v.DIFFERENTIATED))
    assert both.kinds == v.DIFFERENTIATED


@pytest.mark.parametrize("other", [v.UNKNOWN, v.Const(0.0), v.Array(True)], ids=notation)
def test_what_may_not_be_a_tracer_cannot_cause_an_error(other):
    found = lattice.first_tracer(join(tracer("x"), other))
    assert found is None or found.confidence < v.Confidence.ASSUMED


def test_the_operands_are_left_as_they_were():
    before = [*map(notation, SAMPLES)]
    for a, b in product(SAMPLES, repeat=2):
        join(a, b)
    assert [*map(notation, SAMPLES)] == before


def test_too_many_options_become_unknown():
    words = [v.Const(str(n)) for n in range(lattice.MAX_OPTIONS + 1)]
    assert len(join_all(words[:-1]).options) == lattice.MAX_OPTIONS
    assert notation(join_all(words)) == "unknown"


def test_lists_that_hold_themselves_are_joined_to_a_bounded_depth():
    a, b = v.Seq("list", []), v.Seq("list", [])
    a.items.append(a)
    b.items.append(b)
    assert notation(join(a, b)).strip("[]") == "unknown"
