"""A summary saves work, and carries its result over to the new arguments. See `memo.md` too."""

import re

import pytest
from support.programs import PRELUDE, lint, places, raised, write

# A long call and a short one may be summarised in different ways.
BODIES = pytest.mark.parametrize("padding", ["", "    pass\n" * 60], ids=["short", "long"])


def checked(folder, code):
    """The program's one finding, which JAX confirms."""
    write(folder, {"main.py": PRELUDE + code})
    (finding,) = lint(folder).findings
    assert (finding.raises, *places(folder, [finding])[0][:2]) == raised(folder)
    return finding


def blamed(finding):
    return re.findall(r"`(\w+)` is traced", " ".join(note.message for note in finding.trace))


def test_a_call_is_run_once_for_one_sort_of_arguments(tmp_path):
    # Run in full, this would make 2**40 calls.
    chain = "".join(f"def g{i}(v):\n    return g{i + 1}(v) + g{i + 1}(-v)\n" for i in range(40))
    code = f"{chain}def g40(v):\n    return v\njax.jit(lambda x: (g0(x), float(x)))(1.0)\n"
    write(tmp_path, {"main.py": PRELUDE + code})
    report = lint(tmp_path)
    assert places(tmp_path, report.findings) == [("main.py", 84, "error", "JAX103")]
    assert report.exhausted == []


@BODIES
@pytest.mark.parametrize("result", ["a + 1", "a", "(a + 1, b)[0]"])
def test_a_result_derives_from_the_arguments_of_its_own_call(tmp_path, padding, result):
    code = f"def g(a, b):\n{padding}    return {result}\n"
    code += "def f(x, y):\n    g(x, y)\n    return float(g(y, x))\njax.jit(f)(1.0, 2.0)\n"
    assert blamed(checked(tmp_path, code)) == ["y"]


@BODIES
def test_a_result_belongs_to_the_trace_of_its_own_call(tmp_path, padding):
    code = f"def g(v):\n{padding}    return v + 1\njax.jit(lambda x: g(x))(1.0)\n"
    code += "jax.jit(lambda y: float(g(y) * 2))(1.0)\n"
    finding = checked(tmp_path, code)
    assert (finding.code, blamed(finding)) == ("JAX103", ["y"])


@BODIES
def test_objects_that_differ_in_one_field_are_told_apart(tmp_path, padding):
    code = "class Box:\n    def __init__(self, host):\n        self.host = host\n"
    code += f"def g(box, v):\n{padding}    return np.sin(v) if box.host else v\n"
    code += "jax.jit(lambda x: g(Box(False), x) + g(Box(False), x) + g(Box(True), x))(1.0)\n"
    assert checked(tmp_path, code).code == "JAX101"


@BODIES
def test_each_call_makes_an_object_of_its_own(tmp_path, padding):
    code = f"def g():\n{padding}    return {{'v': 1.0}}\n"
    code += "def f(x):\n    a, b = g(), g()\n    a['v'] = x\n    float(b['v']), float(g()['v'])\n"
    code += "    return int(a['v'])\njax.jit(f)(1.0)\n"
    assert "`int`" in checked(tmp_path, code).message
