"""`--fix --verify`: a fix is written only if the runs allow it."""

import json

import pytest

PROGRAM = """
import jax
import jax.numpy as jnp
import numpy as np

HOST = eval("np.sin")


@jax.jit
def flagged(x, cubed):
    return x**3 if cubed else x


@jax.jit
def branching(x):
    if x.sum() > 0:
        return x * 2
    return -x


@jax.jit
def padded(x):
    return jnp.nonzero(x > 0)[0]


@jax.jit
def twice_broken(x):
    y = np.cos(x)
    return HOST(y)


@jax.jit
def assigning(x):
    y = jnp.zeros(3)
    y[0] = x[1]
    return y


class Scale:
    def __init__(self):
        self.factors = [2.0]

    @jax.jit
    def times(self, x):
        return self.factors[0] * x


def build(n):
    @jax.jit
    def unreached(x):
        return jnp.nonzero(x > n)[0]

    return unreached


def main():
    x = jnp.array([-1.0, 2.0, 3.0])
    padded(x)
    twice_broken(x)
    flagged(x, True), flagged(x, False)
    branching(x), branching(-x)
    # The original stops here, even with jit disabled.
    assigning(x)
    Scale().times(x), Scale().times(-x)
"""


@pytest.fixture(scope="module")
def fixed(make_project):
    project = make_project({"m.py": PROGRAM})
    run = ("--run", "python -c 'import m; m.main()'")
    return project, project.verify("--fix", "--unsafe-fixes", *run)


@pytest.mark.parametrize("function", ["flagged", "branching", "Scale.times"])
def test_a_fix_that_agrees_is_written(fixed, function):
    project, verified = fixed
    assert verified.results[function]["status"] == "compiled"
    assert verified.results[function]["reason"] == "agrees with the original on 2 calls"
    assert "static_argnames" in project.read("m.py")
    assert "if x.sum() > 0:" not in project.read("m.py")


def test_a_fix_that_changes_a_result_is_not(fixed):
    project, verified = fixed
    (finding,) = verified.coded("JAX902")
    assert finding["location"]["row"] == project.row("m.py", "return jnp.nonzero(x > 0)[0]")
    assert "[1, 2, 0]" in finding["message"]
    assert "[1, 2]" in finding["message"]
    assert verified.results["padded"]["status"] == "failed"


def test_a_fix_that_does_not_compile_is_not_and_the_fault_behind_it_is_shown(fixed):
    project, verified = fixed
    assert "y = np.cos(x)" in project.read("m.py")
    (finding,) = verified.coded("JAX901")
    assert finding["location"]["row"] == project.row("m.py", "HOST(y)")


def test_an_unsafe_fix_that_nothing_runs_is_not(fixed):
    project, verified = fixed
    assert "return jnp.nonzero(x > n)[0]" in project.read("m.py")
    assert verified.stderr.count("nothing that was run reaches it") == 1


def test_a_refused_fix_is_no_longer_offered(fixed):
    assert [finding["fix"] for finding in fixed[1].findings] == [None] * len(fixed[1].findings)


def test_it_says_when_the_original_has_no_result(fixed):
    project, verified = fixed
    assert ".at[0].set(" in project.read("m.py")
    assert "no result to compare with" in verified.results["assigning"]["reason"]


UNCALLED = """
import jax
import jax.numpy as jnp


@jax.jit
def branching(x):
    if x.sum() > 0:
        return x * 2
    return -x


@jax.jit
def padded(x):
    return jnp.nonzero(x > 0)[0]
"""


def test_made_up_arguments_are_the_same_in_both_runs(make_project):
    project = make_project({"m.py": UNCALLED})
    verified = project.verify("--fix", "--unsafe-fixes")
    assert verified.verdict("branching") == ("compiled", "guessed")
    assert "agrees with the original on 8 calls" in verified.results["branching"]["reason"]
    assert "return jnp.nonzero(x > 0)[0]" in project.read("m.py")
    assert len(verified.coded("JAX902")) == 1


def test_a_fix_is_not_blamed_for_a_fault_that_comes_after_it(make_project):
    program = """
        import jax

        @jax.jit
        def flagged(x, negate):
            return -x if negate else x

        @jax.jit
        def leaks(x):
            eval("kept.append(x)", {"kept": kept, "x": x})
            return x

        kept = []
        flagged(1.0, True)
        leaks(1.0)
        kept[0] + 1
    """
    project = make_project({"m.py": program})
    verified = project.verify("--fix")
    assert "static_argnames" in project.read("m.py")
    assert verified.results["flagged"]["status"] == "compiled"
    assert verified.results["leaks"]["status"] == "failed"


def test_a_notebook_is_fixed_and_verified(make_project):
    sources = [
        "%matplotlib inline\nimport jax\nimport jax.numpy as jnp",
        "import no_such_plotting_package",
        "@jax.jit\ndef f(x, flag):\n    return -x if flag else x",
        "!echo hello\ndisplay(f(jnp.ones(2), True))",
        "host = eval('float')\n\n@jax.jit\ndef g(x):\n    return host(x)\n\ng(1.0)",
    ]
    cells = [{"cell_type": "markdown", "metadata": {}, "source": "# Title"}] + [
        {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1, "source": text}
        for text in sources
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    project = make_project({"my notes.ipynb": json.dumps(notebook)})
    verified = project.verify("--fix")
    assert "static_argnames" in project.read("my notes.ipynb")
    assert verified.verdict("f") == ("compiled", "declared")
    assert verified.results["f"]["reason"] == "agrees with the original on 1 call"
    (finding,) = verified.findings
    assert (finding["code"], finding["cell"], finding["location"]["row"]) == ("JAX901", 6, 5)
    assert verified.results["g"]["row"] == 4


def test_a_module_that_lacks_a_package_is_not_run_again_for_reference(make_project, tmp_path):
    program = f"""
        open({str(tmp_path / "runs")!r}, "a").write("x")
        import no_such_package
        import jax

        @jax.jit
        def doubled(tree):
            return jax.tree_map(lambda x: 2 * x, tree)
    """
    project = make_project({"m.py": program})
    project.verify("--fix", "--allow-write", str(tmp_path))
    assert "jax.tree_map" not in project.read("m.py")
    assert (tmp_path / "runs").read_text() == "x"


def test_a_change_that_only_the_caller_sees_is_not_proven(make_project):
    program = """
        import jax

        @jax.jit
        def scores(x, doubled):
            return {"z": 2 * x if doubled else x, "a": -x}

        if __name__ == "__main__":
            print(list(scores(1.0, True).values()))
    """
    project = make_project({"m.py": program})
    project.verify("--fix", "--unsafe-fixes")
    assert "@jax.jit\n" in project.read("m.py")
    assert "if doubled" in project.read("m.py")


def test_a_fix_that_leaves_no_transform_is_proven_by_its_caller(make_project):
    program = """
        import jax
        import jax.numpy as jnp

        widths = jnp.array([2, 3])

        def fold(step, deck):
            return deck.reshape(widths[step], -1).T.ravel()

        def shuffled():
            return jax.lax.fori_loop(0, 2, fold, jnp.arange(6))

        if __name__ == "__main__":
            shuffled()
    """
    project = make_project({"m.py": program})
    project.verify("--fix", "--unsafe-fixes", "--run", "python m.py")
    assert "fori_loop" not in project.read("m.py")
