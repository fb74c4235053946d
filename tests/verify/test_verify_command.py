"""`--run`: real arguments, every device, and each JAX release."""

import os
import sys

import pytest

FOUR_DEVICES = "--xla_force_host_platform_device_count=4"
ALL_FOUR = ["cpu:0", "cpu:1", "cpu:2", "cpu:3"]

PLAIN = """
import functools

import jax
import jax.numpy as jnp
import jax.scipy.linalg
import numpy as np

HOST = eval("np.sin")
calls = []


@functools.partial(jax.jit, donate_argnums=0)
def update(state, rate):
    calls.append("traced")
    return jax.tree.map(lambda leaf: leaf * rate, state)


@jax.jit
def committed(x):
    return x + 1


@jax.jit
def decompose(matrix):
    doubled = matrix * 2
    return jax.scipy.linalg.schur(doubled)[0]


@jax.jit
def talks(x):
    jax.debug.print("{}", x)
    return x


@jax.jit
def broken(x):
    return HOST(x)


@jax.jit
def under_grad(x):
    return (x**2).sum()


@jax.jit
def ahead_of_time(x):
    return x * 3


@jax.jit
def frozen(x):
    return x + eval("np.random.rand()")


@jax.jit
def idle(x):
    return x - 1


def spread(x):
    return x * 2


def body(total, x):
    return total + x, total


class Meter:
    @functools.partial(jax.jit, static_argnums=0)
    def read(self, x):
        setattr(self, eval("'last'"), x * 2)
        return x


def main():
    update({"w": jnp.ones(2), "b": [jnp.zeros(())]}, 0.5)
    assert calls == ["traced"]
    committed(jax.device_put(jnp.ones(2), jax.devices()[2]))
    decompose(jnp.eye(2))
    talks(1.0)
    jax.grad(under_grad)(jnp.ones(2))
    ahead_of_time.lower(jax.ShapeDtypeStruct((2,), "float32"))
    frozen(0.0), frozen(0.0)
    jax.pmap(spread)(jnp.ones((4, 2)))
    jax.lax.scan(body, 0.0, jnp.ones(3))
    meter = Meter()
    meter.read(jnp.ones(2))
    print(broken(jnp.ones(2)), committed(1.0))
    meter.last + 1


if __name__ == "__main__":
    main()
"""


@pytest.fixture(scope="module", params=["current", "oldest"])
def plain(request, make_project):
    python = sys.executable
    if request.param == "oldest":
        python = os.environ.get("JAXLINT_TEST_OLD_PYTHON") or pytest.skip("no old JAX is named")
    project = make_project({"plain.py": PLAIN})
    flags = ("--select", "JAX9", "--run", "python plain.py")
    return project, project.verify(*flags, python=python, XLA_FLAGS=FOUR_DEVICES)


@pytest.mark.parametrize(
    "function", ["update", "committed", "under_grad", "ahead_of_time", "spread", "body", "talks"]
)
def test_compiles_on_every_device(plain, function):
    result = plain[1].results[function]
    assert (result["status"], result["inputs"]) == ("compiled", "recorded")
    assert result["devices"] == ALL_FOUR


def test_what_the_command_does_not_reach_is_guessed(plain):
    assert plain[1].verdict("idle") == ("compiled", "guessed")


def test_an_operation_that_a_platform_lacks_is_a_warning_and_a_callback_is_not(plain):
    project, verified = plain
    (warning,) = [f for f in verified.coded("JAX901") if f["severity"] == "warning"]
    assert "`decompose` cannot be lowered for cuda or tpu" in warning["message"]
    assert warning["location"]["row"] == project.row("plain.py", "schur")
    assert verified.results["decompose"]["status"] == "compiled"
    assert verified.results["decompose"]["lowered_for"] == []


def test_faults_in_and_after_a_call_are_both_found(plain):
    project, verified = plain
    rows = [f["location"]["row"] for f in verified.coded("JAX901") if f["severity"] == "error"]
    assert rows == [project.row("plain.py", "HOST(x)"), project.row("plain.py", "meter.last")]
    assert verified.verdict("broken") == verified.verdict("Meter.read") == ("failed", "recorded")


def test_a_result_that_jit_itself_changes_is_a_warning(plain):
    (finding,) = plain[1].coded("JAX902")
    assert finding["severity"] == "warning"
    assert "`frozen`" in finding["message"]


MODELS = """
import equinox as eqx
import flax.linen as nn
import jax
from flax import nnx


@eqx.filter_jit
def equinox_step(model, x):
    return model(x)


@nnx.jit
def nnx_step(model, x):
    return model(x)


class Block(nn.Module):
    @nn.jit
    @nn.compact
    def __call__(self, x):
        return nn.Dense(2)(x)


@jax.jit
def picky(x):
    return eval("float")(x)
"""

TESTS = """
import equinox as eqx
import jax
import jax.numpy as jnp
import pytest
from flax import nnx

from kit import models


@pytest.fixture
def x():
    return jnp.ones(3)


def test_equinox(x):
    models.equinox_step(eqx.nn.Lambda(jax.nn.relu), x)


def test_nnx(x):
    models.nnx_step(nnx.LayerNorm(3, rngs=nnx.Rngs(0)), x)


def test_linen(x):
    models.Block().apply({"params": {"Dense_0": {"kernel": jnp.ones((3, 2)), "bias": x[:2]}}}, x)


def test_a_refusal(x):
    with pytest.raises(TypeError):
        models.picky(x[0])
"""


def test_pytest_records_library_models_from_an_editable_install(make_project):
    project = make_project(
        {"src/kit/__init__.py": "", "src/kit/models.py": MODELS, "tests/test_kit.py": TESTS}
    )
    before = project.contents()
    verified = project.verify("src", "--run", "pytest -q", PYTHONPATH=str(project.root / "src"))
    for function in ("equinox_step", "nnx_step", "Block.__call__"):
        assert verified.verdict(function) == ("compiled", "recorded")
    assert verified.verdict("picky") == ("unverified", "recorded")
    assert "the command" not in verified.stderr
    assert project.contents() == before


def test_a_command_that_cannot_start_is_named(make_project):
    verified = make_project({"m.py": "import jax\n"}).verify("--run", "no-such-program --flag")
    assert verified.status == 2
    assert "no-such-program" in verified.stderr


FAILING = """
import sys
import unittest


def load(table):
    return table["missing"]


def exits(leave):
    try:
        load({})
    except KeyError:
        leave(2)


class Loading(unittest.TestCase):
    def test_load(self):
        load({})
"""


@pytest.mark.parametrize(
    "command",
    [
        "python -c 'import job; job.load({})'",
        "python -c 'import job; job.exits(job.sys.exit)'",
        "python -c 'import job; job.exits(exit)'",
        "python -m unittest job",
        "pytest -q job.py",
        "echo 'import job; job.load({})' > conftest.py && pytest -q job.py",
    ],
)
def test_a_command_that_fails_is_an_error_at_its_innermost_line(make_project, command):
    project = make_project({"job.py": FAILING})
    verified = project.verify("--run", command)
    (finding,) = verified.findings
    assert (verified.status, finding["code"], finding["severity"]) == (1, "JAX904", "error")
    assert finding["raises"] == "KeyError"
    assert finding["location"]["row"] == project.row("job.py", '["missing"]')


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("echo no data; exit 3", "exited with status 3: no data"),
        ("python -c 'import os; os.abort()'", "SIGABRT"),
        ("sleep 600", "timed out"),
    ],
)
def test_a_failure_with_no_exception_is_an_error_too(make_project, command, said):
    verified = make_project({"m.py": ""}).verify("--run", command, "--verify-timeout", "3")
    assert verified.status == 1
    assert said in verified.coded("JAX904")[0]["message"]


def test_a_failure_in_an_excluded_file_still_fails_the_run(make_project):
    project = make_project({"m.py": "", "job.py": FAILING + "load({})\n"})
    assert project.verify("--exclude", "job.py", "--run", "python job.py").coded("JAX904")


def test_a_donated_array_that_is_used_again_is_one_error(make_project):
    program = """
        import jax
        import jax.numpy as jnp

        bump = jax.jit(lambda w: w + 1, donate_argnums=0)
        w = jnp.ones(3)
        bump(w)
        print(bump(w))
    """
    project = make_project({"m.py": program})
    verified = project.verify("--run", "python m.py")
    assert [(f["severity"], f["location"]["row"]) for f in verified.findings] == [("error", 7)]


@pytest.mark.parametrize(
    ("jit", "options"), [("jax.jit", "static_argnums=0"), ("equinox.filter_jit", "")]
)
def test_a_jit_of_a_callable_that_is_jitted_itself_gets_its_verdict(make_project, jit, options):
    source = f"""
        import functools, {jit.partition(".")[0]}

        class Loss:
            @functools.partial({jit}, {options})
            def __call__(self, x):
                return x * 2

        def validate(name, x):
            return {jit}(globals()[name.title()]())(x)
    """
    project = make_project({"m.py": source})
    verified = project.verify("--run", "python -c 'import m; m.validate(\"loss\", 1.0)'")
    assert [verified.verdict(name) for name in verified.results] == [("compiled", "recorded")] * 2
