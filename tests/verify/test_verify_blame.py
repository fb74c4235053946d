"""What a proof compares besides a jitted call's values, and which fix it holds to account."""

import pytest

HEAD = "import jax\nimport jax.numpy as jnp\nimport numpy as np\n"
RUN = ("--fix", "--unsafe-fixes", "--run", "python -c 'import m; m.main()'")

PROGRAM = f"""{HEAD}

@jax.jit
def rebound(u):
    u += 0.1 * np.roll(u, 1)
    return u


@jax.jit
def relied_on(v):
    v += 0.1 * np.flipud(v)
    return v.sum()


def shared(x):
    return np.exp(x) - 1


@jax.jit
def on_device(x):
    return shared(x)


@jax.jit
def lookup(i):
    return np.array([1.0, 2.0])[i]


@jax.jit
def two_fixes(x):
    y = np.sin(x)
    return jnp.nonzero(y > 0)[0]


CLIP = [1.0]


@jax.custom_vjp
def clipped(x):
    return x


clipped.defvjp(lambda x: (x, None), lambda _, g: (g * CLIP[0],))


@jax.jit
def stale_slope(x, twice):
    return clipped(2 * x if twice else x)


def main():
    u = np.arange(4.0)
    for _ in range(3):
        u = rebound(u)
    state = {{"v": np.arange(4.0)}}
    relied_on(state["v"])
    on_device(jnp.ones(2))
    shared(np.float64(1e-10))
    lookup(jnp.int32(0))
    try:
        lookup(jnp.int32(5))
    except IndexError:
        pass
    two_fixes(jnp.array([-1.0, 1.0]))
    for CLIP[0] in (1.0, 0.5):
        jax.vjp(lambda x: stale_slope(x, True), 3.0)[1](1.0)
    return u, state
"""


@pytest.fixture(scope="module")
def fixed(make_project):
    project = make_project({"m.py": PROGRAM})
    return project, project.verify(*RUN)


def difference_at(fixed, text):
    project, verified = fixed
    row = project.row("m.py", text)
    (finding,) = [f for f in verified.coded("JAX902") if f["location"]["row"] == row]
    return finding["message"]


def test_a_change_in_place_that_no_caller_sees_holds_nothing_back(fixed):
    assert "jnp.roll(u, 1)" in fixed[0].read("m.py")
    assert fixed[1].results["rebound"]["status"] == "compiled"


def test_one_that_a_caller_sees_is_named_as_the_cause(fixed):
    message = difference_at(fixed, "v += 0.1 * np.flipud(v)")
    assert "changes an argument in place, which `main` goes on to use as `state['v']`" in message


def test_what_a_host_caller_gets_is_compared(fixed):
    assert "to a caller outside the trace" in difference_at(fixed, "return np.exp(x) - 1")


def test_an_exception_is_a_result(fixed):
    assert "the original raises IndexError" in difference_at(fixed, "np.array([1.0, 2.0])[i]")


def test_a_derivative_is_compared(fixed):
    assert "jit itself changes the derivative" in fixed[1].stderr
    assert "@jax.jit\ndef stale_slope" in fixed[0].read("m.py")


def test_of_two_fixes_only_the_one_at_fault_is_blamed(fixed):
    project, verified = fixed
    assert "JAX301" in difference_at(fixed, "jnp.nonzero(y > 0)[0]")
    rows = [finding["location"]["row"] for finding in verified.coded("JAX902")]
    assert project.row("m.py", "np.sin(x)") not in rows


def test_a_host_function_that_never_returns_the_same_holds_nothing_back(make_project):
    program = f"""{HEAD}
import time


def scaled(x, double):
    return 2 * x if double else x


def main():
    jax.jit(scaled)(1.0, True)
    return time.time_ns()
"""
    project = make_project({"m.py": program})
    assert project.verify(*RUN).status == 0
    assert "static_argnames" in project.read("m.py")


SLOW_WITHOUT_JIT = f"""{HEAD}
import time

@jax.jit
def f(x):
    return np.sin(x)

@jax.jit
def late(x):
    return np.cos(x)

def main():
    for size in [2] * 6 + [3] * 20:
        f(np.ones(size))
        if jax.config.jax_disable_jit:
            # Without jit, each step seems to take 25 seconds.
            time.monotonic = lambda now=time.monotonic: now() + 25
    late(np.ones(2))
"""


@pytest.mark.parametrize("flags", [RUN, RUN[:2]], ids=["command", "chosen"])
def test_a_slow_original_is_cut_short_and_proves_only_what_it_reached(make_project, flags):
    project = make_project({"m.py": SLOW_WITHOUT_JIT})
    verified = project.verify(*flags, "--verify-timeout", "95")
    assert verified.results["f"]["reason"] == "agrees with the original on 10 calls"
    assert "return jnp.sin(x)" in project.read("m.py")
    assert "return np.cos(x)" in project.read("m.py")
    assert "too slow without jit" in verified.stderr
