import os
import random
import subprocess
import sys
import time

import pytest
from support.programs import PRELUDE, lint, write

from jaxlint.config import Settings
from jaxlint.driver import jobs
from jaxlint.driver.cache import folder as cache
from jaxlint.driver.linter import Linter

NAMES = ["a", "b", "c", "pkg/__init__", "pkg/a", "src/b"]
IMPORTS = [
    "from a import g",
    "from b import g",
    "from pkg import g",
    "from pkg.a import g",
    "from c import *",
    "",
]
BODIES = [
    "def g(x, n=1):\n    return np.sin(x)\n",
    "def g(x, n=1):\n    return jnp.zeros(n)\n",
    "@jax.jit\ndef g(x, n):\n    return x if n else -x\n",
    "jax.jit(g)(1.0, 2)\n",
    "g(1.0, None)\n",
    "g(jnp.ones(2), jnp.ones(()))  # noqa: JAX201\n",
    "def broken(:\n",
    "",
]


def faulty(folder):
    write(
        folder,
        {
            "a.py": PRELUDE + BODIES[0],
            "b.py": f"{PRELUDE}{IMPORTS[0]}\n{BODIES[3]}",
            "c.py": PRELUDE,
        },
    )


@pytest.mark.parametrize("seed", range(6))
def test_warm_equals_cold_after_any_edit_rename_or_deletion(tmp_path, store, seed):
    draw, seen = random.Random(seed), set()
    write(tmp_path, {"pyproject.toml": ""})
    for _ in range(40):
        name, present = f"{draw.choice(NAMES)}.py", sorted(tmp_path.rglob("*.py"))
        action = draw.random()
        if action < 0.7 or not present:
            write(tmp_path, {name: f"{PRELUDE}{draw.choice(IMPORTS)}\n{draw.choice(BODIES)}"})
        elif action < 0.85:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            draw.choice(present).replace(tmp_path / name)
        else:
            draw.choice(present).unlink()
        cold = lint(tmp_path)
        assert lint(tmp_path, cache=True) == cold
        assert lint(tmp_path, cache=True) == cold
        seen.update(finding.code for finding in cold.findings)
    assert seen - {"JAX001"}


def test_only_what_rests_on_a_change_is_analysed_again(tmp_path, store, analysed):
    faulty(tmp_path)
    lint(tmp_path, cache=True)
    analysed.clear()
    lint(tmp_path, cache=True)
    assert analysed == []
    write(tmp_path, {"a.py": PRELUDE + BODIES[1]})
    lint(tmp_path, cache=True)
    assert analysed == ["b.py"]


LIBRARY = [
    "def g(x, n=1):\n    return h(x, n)\n",
    "def h(x, n):\n    return unseen(jnp.zeros(2) + x)\n",
    "def h(x, n):\n    return jnp.zeros(n)\n",
    "@jax.jit\ndef k(x):\n    return unseen(x)\n",
    "def draw(key):\n    return jax.random.normal(key)\n",
    "def draw(key):\n    return 0.0\n",
    "def unseen(x):\n    return float(x[0])\n",
    "class Box:\n    def get(self, x):\n        return np.sin(x)\n",
    "class Box:\n    def get(self, x):\n        return jnp.sin(int(x))\n",
    "class Bag:\n    def fetch(self, x):\n        return jnp.sin(opaque().pull(x))\n",
    "class Bag:\n    fetch = None\n",
    "class Sack:\n    def pull(self, x):\n        return jnp.sin(float(x))\n",
    "wrapped = jax.vmap(lambda x: unseen(x))\n",
    "# A remark.\n\n",
    "def spare():\n    pass\n",
]
STEADY = "@jax.jit\ndef steady(x):\n    return elsewhere(x)\n"
USERS = {
    "b.py": "import a\njax.jit(a.g)(1.0, 2)\na.k(1.0)\na.wrapped(jnp.ones((2, 2)))\n",
    "c.py": "import a\n@jax.jit\ndef f(x):\n    return opaque().get(x), opaque().fetch(x)\n",
    "e.py": "import a\na.steady(1.0)\n",
    "d.py": "import a\nkey = jax.random.key(0)\nprint(a.draw(key) + a.draw(key))\n",
}


@pytest.mark.parametrize("seed", range(3))
def test_results_carried_over_edits_equal_fresh_ones(tmp_path, store, analysed, seed):
    draw, parts, spared = random.Random(seed), [LIBRARY[i] for i in (0, 1, 3, 4, 9, 12)], 0
    write(tmp_path, {name: PRELUDE + text for name, text in {**USERS, "a.py": ""}.items()})
    editor = Linter(Settings(str(tmp_path), jax_version=(0, 10, 2)))
    for _ in range(30):
        place = draw.randrange(len(parts) + 1)
        parts[place : place + (draw.random() < 0.4)] = [draw.choice(LIBRARY)]
        write(tmp_path, {"a.py": PRELUDE + "".join(parts) + STEADY})
        cold = lint(tmp_path)
        analysed.clear()
        assert lint(tmp_path, cache=True) == cold
        spared += "e.py" not in analysed
        editor.update(str(tmp_path / "a.py"), None)
        assert editor.lint(editor.project.files()) == cold
    assert spared > 3


def test_settings_are_part_of_the_key(tmp_path, store):
    faulty(tmp_path)
    assert lint(tmp_path, cache=True).findings
    assert not lint(tmp_path, cache=True, ignore=("JAX1",)).findings


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"JAX101", b"JAX102"),
        lambda data: b"",
        lambda data: b"\x80\x04\xff" * 50,
    ],
)
def test_a_damaged_cache_changes_nothing(tmp_path, store, damage):
    faulty(tmp_path)
    expected = lint(tmp_path, cache=True)
    files = list(store.iterdir())
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert files
    assert lint(tmp_path, cache=True) == expected


def test_a_cache_that_cannot_be_written_changes_nothing(tmp_path, store, monkeypatch):
    faulty(tmp_path)
    (store / "file").write_text("")
    monkeypatch.setenv("JAXLINT_CACHE_DIR", str(store / "file" / "below"))
    assert lint(tmp_path, cache=True) == lint(tmp_path)


def test_concurrent_writers_change_nothing(tmp_path, store):
    faulty(tmp_path)
    command = [sys.executable, "-m", "jaxlint", str(tmp_path), "--output-format", "json"]
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        for _ in range(4)
    ]
    outputs = {run.communicate()[0] for run in runs}
    outputs |= {
        subprocess.run([*command, *more], capture_output=True).stdout
        for more in ([], ["--no-cache"])
    }
    (output,) = outputs
    assert b"JAX101" in output


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore XDG_CACHE_HOME")
def test_by_default_it_lives_in_the_users_cache_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("JAXLINT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    faulty(tmp_path / "project")
    lint(tmp_path / "project", cache=True)
    assert any((tmp_path / "cache" / "jaxlint").iterdir())
    assert {path.suffix for path in (tmp_path / "project").iterdir()} == {".py"}


def test_what_other_projects_left_is_pruned_by_age_and_by_size(tmp_path, store, monkeypatch):
    def left(name, days):
        (store / name).write_bytes(b"x" * 10_000)
        os.utime(store / name, (time.time() - days * 86_400,) * 2)
        return store / name

    ages = {"a": 1, "b": 2, "c": 3, "d": cache.MAX_DAYS + 1}
    files = {
        letter: left(f"{letter * cache.DIGEST_LENGTH}.modules", days)
        for letter, days in ages.items()
    }
    foreign = left("notes.report", 400)
    faulty(tmp_path)
    lint(tmp_path, cache=True)
    assert [letter for letter, file in files.items() if file.exists()] == ["a", "b", "c"]

    monkeypatch.setattr(cache, "MAX_BYTES", 35_000)
    write(tmp_path, {"c.py": PRELUDE + BODIES[1]})
    lint(tmp_path, cache=True)
    assert files["a"].exists() and not files["c"].exists() and foreign.exists()
    assert len(list(store.glob("*.index"))) == 1


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(tmp_path, store):
    faulty(tmp_path)
    time.sleep(0.15)
    assert lint(tmp_path, cache=True).findings
    assert b"a.py" in next(store.glob("*.digests")).read_bytes()
    file = tmp_path / "a.py"
    before = file.stat()
    file.write_text(file.read_text().replace("np.sin(x)", "np.sin(1)"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(0.15)
    assert not lint(tmp_path, cache=True).findings


def test_an_edit_during_a_run_leaves_nothing_stale(tmp_path, store, monkeypatch):
    faulty(tmp_path)
    time.sleep(0.15)
    lint(tmp_path, cache=True)
    write(tmp_path, {"b.py": f"{PRELUDE}{IMPORTS[0]}\n\n{BODIES[3]}"})
    original, run_job = (tmp_path / "a.py").read_text(), jobs.run_job

    def edit_first(analyser, job):
        write(tmp_path, {"a.py": PRELUDE + "def g(x, n):\n    return x\n"})
        return run_job(analyser, job)

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "run_job", edit_first)
        assert not lint(tmp_path, cache=True).findings
    write(tmp_path, {"a.py": original})
    assert lint(tmp_path, cache=True).findings


def test_the_log_of_results_stays_short(tmp_path, store):
    faulty(tmp_path)
    for count in range(12):
        write(tmp_path, {"a.py": PRELUDE + f"size = {count}\n" + BODIES[0]})
        lint(tmp_path, cache=True)
    assert next(store.glob("*.modules")).read_bytes().count(b"\n") < 10


def test_a_note_that_enables_64_bits_is_seen(tmp_path, store):
    write(tmp_path, {"a.py": PRELUDE + "x = jnp.zeros(2, jnp.float64)\n"})
    assert [finding.code for finding in lint(tmp_path, cache=True).findings] == ["JAX509"]
    write(tmp_path, {"README.md": "Set JAX_ENABLE_X64=1."})
    assert not lint(tmp_path, cache=True).findings


def test_single_modules_share_the_cache_with_whole_runs(tmp_path, store, analysed):
    def module(name):
        linter = Linter(Settings(str(tmp_path), jax_version=(0, 10, 2)), cache=True)
        return linter.lint_module(str(tmp_path / name)).findings

    faulty(tmp_path)
    assert module("b.py") == module("b.py") != module("a.py")
    lint(tmp_path, cache=True)
    module("c.py")
    assert analysed == ["b.py", "a.py", "c.py"]


OVERRIDES = {
    "base.py": "class Base:\n    def get(self, x):\n        raise NotImplementedError\n",
    "one.py": "from base import Base\nclass One(Base):\n    def get(self, x):\n        return x\n",
    "two.py": "from base import Base\nclass Two(Base):\n    def get(self, x):\n        return x\n",
    "user.py": "import base\ndef f(b: base.Base):\n    jax.grad(lambda x: b.get(x))(1.0)\n",
}


def test_an_edit_to_a_method_that_may_be_reached_spares_its_callers(tmp_path, store, analysed):
    write(tmp_path, {name: PRELUDE + text for name, text in OVERRIDES.items()})
    assert not lint(tmp_path, cache=True).findings
    write(tmp_path, {"two.py": PRELUDE + OVERRIDES["two.py"].replace("n x", "n np.sin(x)")})
    analysed.clear()
    report = lint(tmp_path, cache=True)
    assert analysed == []
    assert [(f.code, f.severity) for f in report.findings] == [("JAX101", "warning")]
    assert report == lint(tmp_path)


def test_another_required_jax_is_noticed(tmp_path, store):
    write(tmp_path, {"a.py": "import jax\njax.tree_map(abs, [1])\n"})
    severities = []
    for release in ("0.4.30", "0.6.2", "0.4.30"):
        write(tmp_path, {"pyproject.toml": f'[project]\ndependencies = ["jax=={release}"]\n'})
        linter = Linter(Settings(str(tmp_path)), cache=True)
        severities += [f.severity for f in linter.lint(linter.project.files()).findings]
    assert severities == ["warning", "error", "warning"]


def test_a_new_method_concerns_only_the_modules_that_ask_for_its_name(tmp_path, store, analysed):
    shelf = PRELUDE + "class Shelf:\n    size = 1\n"
    user = PRELUDE + "@jax.jit\ndef f(x):\n    return opaque().fetch(x)\n"
    write(tmp_path, {"shelf.py": shelf, "user.py": user})
    editor = Linter(Settings(str(tmp_path), jax_version=(0, 10, 2)))
    editor.lint(editor.project.files())
    lint(tmp_path, cache=True)
    for name, affected in [("spare", ["shelf.py"]), ("fetch", ["shelf.py", "user.py"])]:
        shelf += f"    def {name}(self, x):\n        return jnp.sin(float(x))\n"
        write(tmp_path, {"shelf.py": shelf})
        cold = lint(tmp_path)
        editor.update(str(tmp_path / "shelf.py"), None)
        analysed.clear()
        assert lint(tmp_path, cache=True) == editor.lint(editor.project.files()) == cold
        assert analysed == affected * 2
    assert [finding.code for finding in cold.findings] == ["JAX103"]
