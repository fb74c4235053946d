"""An error is reported exactly when JAX raises, for programs drawn from a small grammar."""

import random

import pytest
from support.programs import PRELUDE, lint, raised, write

# Each wraps a function `{f}` of an array `x` and a Python integer `n`, and keeps that signature.
TRANSFORMS = [
    "{f}",
    "jax.jit({f})",
    "jax.jit({f}, static_argnums=1)",
    "lambda x, n: jax.jit(lambda y: {f}(y, n))(x)",
    "lambda x, n: jax.vmap({f}, in_axes=(0, None))(x[None], n)[0]",
    "lambda x, n: jax.grad(lambda y: {f}(y, n).sum())(x)",
    "lambda x, n: jax.jvp(lambda y: {f}(y, n), (x,), (x,))[0]",
    "jax.checkpoint({f})",
    "jax.checkpoint({f}, static_argnums=1)",
    "lambda x, n: lax.scan(lambda c, _: ({f}(c, n), None), x, length=1)[0]",
    "lambda x, n: lax.fori_loop(0, 1, lambda i, c: {f}(c, i), x)",
    "lambda x, n: lax.cond(True, {f}, {f}, x, n)",
]
# Each carries `{v}` to `v` by another route.
ROUTES = [
    "v = {v}",
    "v = (lambda a: a)({v})",
    "v = {{'k': [{v}]}}['k'][0]",
    "v = Box({v}).content",
    "v = functools.partial(second, 0)(b={v})",
    "_, v = [u for u in (0, {v})]",
    "v = second(*(0, {v})) if x.ndim == 1 else None",
]
SCALARS = [
    "n",
    "n + 1",
    "x[0]",
    "x.sum()",
    "x.shape[0]",
    "len(x) - 1",
    "jnp.ones(()) * 2",
    "K",
    "K + 1",
    "np.sum(x)",
]
INTEGERS = [
    "n",
    "n * 1",
    "x.shape[0]",
    "jnp.argmax(x)",
    "jnp.array(2)",
    "K",
    "K - 1",
    "(x > 0).sum()",
]
ARRAYS = [
    "x",
    "x * n",
    "jnp.ones(3)",
    "TABLE",
    "TABLE * n",
    "jnp.floor(x)",
    "lax.stop_gradient(x) + 1",
]
USES = [
    (SCALARS, "r = 1 if v > 0 else 2"),
    (SCALARS, "r = float(v)"),
    (SCALARS, "r = int(v)"),
    (SCALARS, "r = math.cos(v)"),
    (SCALARS, "r = max(v, 0)"),
    (SCALARS, "r = jnp.where(v > 0, 1, 2)"),
    (SCALARS, "r = 0 if v is None else abs(v)"),
    (INTEGERS, "r = len(range(v))"),
    (INTEGERS, "r = jnp.zeros(v).size"),
    (INTEGERS, "r = x[:v].size"),
    (INTEGERS, "r = np.arange(9)[v]"),
    (INTEGERS, "r = jnp.roll(x, v)"),
    (ARRAYS, "r = np.sin(v)"),
    (ARRAYS, "r = np.mean(v)"),
    (ARRAYS, "r = x[v > 0].size"),
    (ARRAYS, "r = jnp.nonzero(v > 0)[0].size"),
    (ARRAYS, "r = jnp.nonzero(v > 0, size=1)[0]"),
]
SUPPORT = """K, TABLE = jnp.array(2), np.ones(3)
class Box:
    def __init__(self, content): self._content = content
    @property
    def content(self): return self._content
def second(a, b): return b
"""


def generate(seed):
    draw = random.Random(seed)
    values, use = draw.choice(USES)
    route = draw.choice(ROUTES).format(v=draw.choice(values))
    lines = ["def f0(x, n):", f"    {route}", f"    {use}", "    return x * 2"]
    depth = draw.randint(1, 3)
    lines += [f"f{i + 1} = " + draw.choice(TRANSFORMS).format(f=f"f{i}") for i in range(depth)]
    return PRELUDE + SUPPORT + "\n".join([*lines, f"f{depth}(jnp.arange(3.0), 2)\n"])


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_an_error_is_reported_exactly_when_jax_raises(tmp_path, first):
    outcomes = set()
    for seed in range(first, first + 50):
        program = generate(seed)
        write(tmp_path, {"main.py": program})
        rows = [f.location.row for f in lint(tmp_path).findings if f.severity == "error"]
        failure = raised(tmp_path)
        assert (failure[2] in rows) if failure else rows == [], f"{failure} {rows}\n{program}"
        outcomes.add(failure is None)
    assert outcomes == {True, False}
