"""For generated programs, a safe fix changes no result, with jit on or off, and is final.

The programs get awkward inputs, and are called from the host, under `grad` and inside `try`. An
exception that the original raises is a result like any other.
"""

import random
from pathlib import Path

import jax
import numpy as np
import pytest
from fix_harness import PRELUDE, fix, lay_out, run

PROGRAMS = 240

ARRAYS = ["x", "y", "k", "(x * y)", "(k - 2)"]
MASKS = ["x > 0", "y < x", "k != 2", "(x > -1) & (y < 2)", "~jnp.isnan(y)", "k % 2 == 0"]
FINDS = [
    "jnp.nonzero({m})[0]",
    "np.nonzero({m})[0]",
    "jnp.where({m})[0]",
    "({m}).nonzero()[0]",
    "jnp.flatnonzero({m})",
    "jnp.argwhere({m})[:, 0]",
]
STEPS = ["{}", "{}", "({} * 2 + 1)", "jnp.exp({} / 4)", "abs({})", "np.square({})", "({} - s)"]
REDUCTIONS = ["{}.sum()", "jnp.mean({})", "{}.max()", "jnp.min({})", "{}.prod()", "len({})"]
# Uses that no padding suits, which must not be called safe.
TRAPS = ["jnp.median({})", "jnp.diff({}).sum()", "{}[-1]", "{}[1]", "jnp.cumsum({}).sum()", "{}"]
INDEX_USES = [
    *(
        "i[0]",
        "i[-1]",
        "i.sum()",
        "i.min()",
        "i.mean()",
        "i.size",
        "(i + 1).sum()",
        "{a}[i - 1].sum()",
    ),
    *("{a}.at[i].set(3)", "{a}.at[i].add(k[i])", "jnp.zeros(9).at[i].add(1)", "{a}[:3][i].sum()"),
]
SCALARS = ["x[0]", "y[1]", "k[2]", "x.sum()", "s", "k.max()"]
CONVERSIONS = [
    *("float({})", "int({})", "{}.item()", "bool({} > 1)", "np.cos({})"),
    *("math.floor({})", "math.tanh({})", "math.exp({})", "math.sqrt({})"),
]
# What is done with a number that was Python's or NumPy's.
ONWARD = [
    *("{} * x", "{} + k", "jnp.tanh({})", "{}", "-{} / 2 * y"),
    *("{0} * {0} / 1e6", "10 ** -{} * x", "s + 1 / {}", "{0} + {0}", "({} + 1e9) - 1e9"),
]
NUMPY = [
    *("np.cumsum(np.asarray({}))", "np.sort({})", "np.abs({})", "np.tanh({})", "np.exp({})"),
    *("np.append({}, 300)", "np.maximum({}, 0)", "np.median({})", "np.diff({})", "np.sqrt({})"),
    *("np.convolve({0}, {0})", "np.asarray({}).sum()", "np.stack([{}, y])", "np.dot({}, TABLE)"),
]
FLOATS = [
    [-1.0, 0.25, 2.5, 0.0, 1.5],
    [0.5, 1.75, -0.25, 2.0, 0.75],
    [-1.0, -2.0, -0.5, -3.0, -1.5],
    [0.0] * 5,
    ["jnp.nan", 2.0, "jnp.inf", -1.0, 0.5],
    [101.0, 100.0, 3e4, -99.0, 5e9],
]
INTEGERS = [
    *["jnp.array([1, 3, 2, 0, 4])", "jnp.array([2, 2, 2, 2, 2])"] * 2,
    "jnp.array([7, -6, 50000, 5, 2**30])",
    "jnp.array([200, 3, 250, 1, 100], jnp.uint8)",
]
TESTS = [
    "{0} > {1}",
    "0 < {0} < 3",
    "{0} > 0 and {1} < 1",
    "not {0} < {1}",
    "{0} > 1 or flag",
    "flag",
]


def selection(pick) -> list[str]:
    chosen = pick(STEPS).format(f"{pick(ARRAYS)}[m]")
    update = f"{pick(ARRAYS)}.at[m].{pick(['set', 'add', 'multiply'])}({pick(['2', 's'])})"
    use = pick(REDUCTIONS * 3 + TRAPS).format("chosen")
    return [f"m = {pick(MASKS)}", f"chosen = {chosen}", f"out = {use}, {update}"]


def indices(pick) -> list[str]:
    gathered = pick(REDUCTIONS * 3 + TRAPS).format(pick(STEPS).format(f"{pick(ARRAYS)}[i]"))
    uses = [pick([gathered, pick(INDEX_USES).format(a=pick(ARRAYS))]) for _ in range(2)]
    return [f"i = {pick(FINDS).format(m=pick(MASKS))}", f"out = {', '.join(uses)}"]


def branch(pick) -> list[str]:
    test = pick(TESTS).format(pick(SCALARS), pick(SCALARS))
    a = pick(ARRAYS + SCALARS)
    b = pick([f"{a} * 2", f"-{a}", "0", f"jnp.sqrt({a})", "-1", pick(ARRAYS + SCALARS)])
    p, q = pick([("2", "-1"), ("0.5", "0.125"), ("70000", "3")])
    return pick(
        [
            [f"chosen = {p} if {test} else {q}", f"out = {pick(ONWARD).format('chosen')}"],
            [f"out = {a} if {test} else {b}"],
            [f"out = {a}", f"if {test}:", f"    out = {b}"],
            [f"out = {test}"],
            [f"out = {pick(['max', 'min'])}({pick(SCALARS)}, {pick([*SCALARS, '0.5'])})"],
            [f"out = {pick(SCALARS)} {pick(['and', 'or'])} {pick(SCALARS)}"],
        ]
    )


def host(pick) -> list[str]:
    a, number = pick(ARRAYS), pick(CONVERSIONS).format(pick(SCALARS))
    index = pick(["k[0]", "k[0] % 5", "jnp.argmax(x)"])
    return pick(
        [
            [f"number = {number}", f"out = {pick(ONWARD).format('number')}"],
            [
                f"made = {pick(NUMPY).format(a)}",
                f"out = {pick(['made', 'made * made', 'made + s'])}",
            ],
            [f"made = {pick(NUMPY).format(a)}", "out = jnp.sum(made)"],
            [f"row = TABLE[{index}]", f"out = {pick(ONWARD).format('row')}"],
            [f"out = {pick(REDUCTIONS).format(a + pick(['[: k[1]]', '[k[0] - 2 :]', '[:n]']))}"],
            [f"out = {a}", "for _ in range(n):", "    out = out * 2"],
            [f"out = jnp.ones(jnp.prod(jnp.array({a}.shape)) + 1)"],
        ]
    )


SIGNATURE = "x, y, k, s, n, flag"
TOTAL = f"""def total({SIGNATURE}):
    return sum(jnp.sum(part * 1.0) for part in jax.tree.leaves(inner({SIGNATURE})))
"""
SLOPE = "jax.value_and_grad(total, argnums=(0, 3))"
# How `work` is transformed, as `f`.
TRANSFORMS = [
    "f = jax.jit(work)\n",
    f"@jax.jit\ndef f({SIGNATURE}):\n    return work({SIGNATURE})\n",
    f"inner = work\n{TOTAL}f = jax.jit({SLOPE})\n",
    f"inner = jax.jit(work)\n{TOTAL}f = {SLOPE}\n",
]
# Further uses, of which the analysis follows only the first.
OTHER_USES = [
    "work({wide})",
    "operator.call(work, {wide})",
    "operator.call(jax.grad, lambda s: jnp.sum(jax.tree.leaves(f({open}))[0] * 1.0))(0.5)",
]


def arguments(pick, library: str = "jnp", s: str = "jnp.array(0.5)") -> str:
    x, y = (f"{library}.array({pick(FLOATS)})".replace("'", "") for _ in range(2))
    k = pick(INTEGERS).replace("jnp.array", f"{library}.array")
    return f"{x}, {y}, {k}, {s}, {pick([1, 2])}, {pick([True, False])}"


def program(seed: int) -> str:
    pick = random.Random(seed).choice
    lines = pick([selection, indices, branch, branch, host, host])(pick)
    if pick(range(8)) == 0:
        handler = ["except (ArithmeticError, ValueError):", "    out = -s"]
        lines = ["try:", *(f"    {line}" for line in lines), *handler]
    stateful = pick(range(8)) == 0
    lines.append("return out, s * STATE['gain']" if stateful else "return out")
    body = "".join(f"    {line}\n" for line in lines)
    calls = [f"f({arguments(pick)})" for _ in range(3)]
    if pick(range(4)) == 0:
        wide, open = arguments(pick, "np", "0.1"), arguments(pick, s="s")
        calls.append(pick(OTHER_USES).format(wide=wide, open=open))
    # JAX's own errors for masks and slices are `IndexError`s, which would hide those faults.
    caught = "ArithmeticError, ValueError" + ", IndexError" * lines[0].startswith(("i =", "row ="))
    steps = "".join(
        f"    try:\n        results.append({call})\n"
        f"    except ({caught}) as error:\n"
        "        results.append(type(error).__name__)\n" + "    STATE['gain'] += 1\n" * stateful
        for call in calls
    )
    return (
        f"import math\nimport operator\n{PRELUDE}"
        "TABLE = np.array([0.5, 1.1, 2.0, 3.3, 1e9 + 1])\nSTATE = {'gain': 1.0}\n"
        f"def work({SIGNATURE}):\n{body}{pick(TRANSFORMS)}"
        f"def main():\n    results = []\n{steps}    return results\n"
    )


def assert_same_results(actual, expected) -> None:
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for got, wanted in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        got, wanted = np.asarray(got), np.asarray(wanted)
        assert got.shape == wanted.shape
        assert got.dtype.kind.replace("u", "i") == wanted.dtype.kind.replace("u", "i")
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-6)
        else:
            np.testing.assert_array_equal(got, wanted)


def check(seed: int, folder: Path) -> bool:
    """Whether safe fixes repaired a program. It fails if they changed a result."""
    before = program(seed)
    [path] = lay_out(folder, {"program.py": before})
    outcome = fix(folder, [path])
    after = Path(path).read_text()
    if after == before:
        return False
    assert fix(folder, [path]).changes == {}
    is_repaired = not outcome.report.findings
    try:
        expected = run(before, jit=False)
    except (TypeError, NotImplementedError):
        # `grad` refuses the original even now, so there is nothing to agree with.
        return False
    except IndexError:
        assert not is_repaired
        return False
    assert_same_results(run(after, jit=is_repaired), expected)
    return is_repaired


def test_safe_fixes_of_generated_programs(tmp_path: Path) -> None:
    repaired = 0
    for seed in range(PROGRAMS):
        try:
            repaired += check(seed, tmp_path)
        except Exception as error:
            pytest.fail(f"seed {seed}: {error!r}\n{program(seed)}")
    assert repaired >= PROGRAMS // 6
