import json

from support.programs import PRELUDE, lint, places, write

LIBRARY = {
    "pyproject.toml": "",
    "kit/__init__.py": "",
    "kit/kernels.py": PRELUDE
    + """
def gaussian(x, width: float, kind="wide"):
    return jnp.exp(-x) if width > 1 else np.tanh(x)
def padded(x, n, activation):
    return activation(jnp.zeros(n) + x.sum())
def _report(x):
    return float(jnp.sum(x))
class Cosine:
    def __call__(self, x: jax.Array):
        return math.cos(x)
""",
    "kit/test_kernels.py": PRELUDE + "def check(x):\n    return float(x)\n",
}
PROJECT = {
    "pyproject.toml": "",
    "main.py": PRELUDE
    + """
import elsewhere
def reached(x):
    return jnp.sin(x)
def handed_over(x):
    return jnp.cos(x)
def unused(x):
    return jnp.tan(x)
def plain(n):
    return n + 1
class Cost:
    def of(self, x):
        return jnp.abs(x)
@jax.jit
def step(x):
    return reached(x) + elsewhere.lift(handed_over)(x) + elsewhere.cost().of(x + 1)
""",
}


def test_a_pattern_traces_the_arrays_of_public_functions(tmp_path):
    write(tmp_path, LIBRARY)
    assert lint(tmp_path).findings == []

    def rows(*entries):
        found = places(tmp_path, lint(tmp_path, assume_jit=entries).findings)
        return [(row, severity) for _, row, severity, _ in found]

    assert rows("kit.*") == rows("kit.kernels:*") == [(4, "warning"), (11, "error")]
    assert rows("kit.*:*.__call__") == [(11, "error")]
    assert rows("kit.kernels:_*") == [(8, "error")]


def test_a_pattern_that_matches_nothing_is_refused(folder):
    done = folder.write(LIBRARY).jaxlint("--assume-jit", "kitt.*")
    assert (done.returncode, "`kitt.*` matches no public function" in done.stderr.decode()) == (
        2,
        True,
    )


def test_coverage_as_json(folder):
    report = json.loads(
        folder.write(PROJECT).jaxlint("--coverage", "--output-format", "json").stdout
    )
    (file,) = report["coverage"].pop("files")
    assert report == {
        "findings": [],
        "coverage": {"traced": 2, "guessed": 1, "unreached": 2, "share": 0.6},
    }
    functions = {function["name"]: function for function in file["functions"]}
    assert {name: function["status"] for name, function in functions.items()} == {
        "reached": "traced",
        "step": "traced",
        "Cost.of": "guessed",
        "handed_over": "unreached",
        "unused": "unreached",
    }
    assert functions["handed_over"]["lost"]["row"] == 15
    assert "main:handed_over" in functions["handed_over"]["help"]


def test_coverage_as_a_table_and_its_advice_works(folder):
    said = folder.write(PROJECT).jaxlint("--coverage").stdout.decode()
    assert "     2        1          2  main.py\n" in said
    assert "nothing in the project uses it" in said
    assert said.endswith("Coverage: 3 of 5 JAX functions (60%) ran under a trace.\n")
    again = folder.jaxlint("--coverage", "--assume-jit", "main:handed_over").stdout.decode()
    assert "4 of 5 JAX functions" in again


def test_naming_the_file_with_the_jit_gives_the_whole_answer(tmp_path):
    files = {
        "helper.py": PRELUDE + "def pad(n):\n    return jnp.zeros(n)\n",
        "step.py": PRELUDE + "from helper import pad\n@jax.jit\ndef step(n):\n    return pad(n)\n",
        "main.py": "from step import step\nstep(3)\n",
    }
    write(tmp_path, files)
    whole = places(tmp_path, lint(tmp_path).findings)
    assert whole == [("helper.py", 3, "error", "JAX303")]
    for name in files:
        assert places(tmp_path, lint(tmp_path, named=[name]).findings) == whole
