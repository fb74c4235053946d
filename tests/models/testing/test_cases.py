"""A project's tests are callers. Each suite here is also run by pytest, which must agree."""

import re
import subprocess
import sys

import pytest
from support.programs import PRELUDE, lint, places, write

LIBRARY = """
class Exact:
    def step(self, x):
        return x + 1
class Rounded(Exact):
    def step(self, x):
        return int(x)
def run(solver, x):
    return jax.jit(solver.step)(x)
"""
HEAD = PRELUDE + "import pytest, unittest\nfrom lib import *\n"
FIXTURE = "@pytest.fixture({})\ndef solver({}):\n    {}\n"
USE = "def test_it(solver):\n    run(solver, 1.0)\n"
# Each suite, and whether it runs `Rounded.step` under jit without expecting the exception.
SUITES = {
    "fixture": (FIXTURE.format("", "", "return Rounded()") + USE, True),
    "another class": (FIXTURE.format("", "", "return Exact()") + USE, False),
    "yielding, shared": (FIXTURE.format("scope='module'", "", "yield Rounded()") + USE, True),
    "fixture's params": (
        FIXTURE.format("params=[Exact, Rounded]", "request", "return request.param()") + USE,
        True,
    ),
    "parametrize": ("@pytest.mark.parametrize('solver', [Exact(), Rounded()])\n" + USE, True),
    "expected failure": (
        "@pytest.mark.parametrize('solver', "
        "[Exact(), pytest.param(Rounded(), marks=pytest.mark.xfail)])\n" + USE,
        False,
    ),
    "raises": (
        "def test_it():\n    with pytest.raises(TypeError):\n        run(Rounded(), 1.0)\n",
        False,
    ),
    "setUp": (
        "class Test(unittest.TestCase):\n"
        "    def setUp(self):\n        self.solver = Rounded()\n"
        "    def test_it(self):\n        run(self.solver, 1.0)\n",
        True,
    ),
    "skipped in another library's class": (
        "from absl.testing import parameterized\n"
        "class Test(parameterized.TestCase):\n"
        "    def test_it(self):\n        self.skipTest('no')\n        run(Rounded(), 1.0)\n",
        False,
    ),
    "absl": (
        "from absl.testing import parameterized\n"
        "class Test(parameterized.TestCase):\n"
        "    @parameterized.named_parameters(('a', Exact), ('b', Rounded))\n"
        "    def test_it(self, cls):\n        run(cls(), 1.0)\n",
        True,
    ),
    "chex": (
        "import chex\n"
        "class Test(chex.TestCase):\n"
        "    @chex.variants(with_jit=True, without_jit=True)\n"
        "    def test_it(self):\n        self.variant(Rounded().step)(1.0)\n",
        True,
    ),
    "conftest": (USE, True),
}
CONFTEST = HEAD + FIXTURE.format("", "", "return Rounded()")


def errors(folder):
    return [place for place in places(folder, lint(folder).findings) if place[2] == "error"]


@pytest.mark.parametrize("name", SUITES)
def test_an_error_is_reported_where_a_test_traces_the_fault(tmp_path, name):
    suite, fails = SUITES[name]
    write(
        tmp_path, {"lib.py": PRELUDE + LIBRARY, "conftest.py": CONFTEST, "test_a.py": HEAD + suite}
    )
    assert errors(tmp_path) == [("lib.py", 8, "error", "JAX103")] * fails


def test_pytest_agrees(tmp_path):
    files = {f"test_{n}.py": HEAD + suite for n, (suite, _) in enumerate(SUITES.values())}
    write(tmp_path, {"lib.py": PRELUDE + LIBRARY, "conftest.py": CONFTEST, **files})
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-rf"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    failed = set(map(int, re.findall(r"^FAILED test_(\d+)", said, re.MULTILINE)))
    assert failed == {n for n, (_, fails) in enumerate(SUITES.values()) if fails}
