import random
import subprocess
import sys
from pathlib import Path

import pytest
from support.programs import PRELUDE, lint, write

from jaxlint.driver import jobs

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


@pytest.fixture
def store(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("store")
    monkeypatch.setenv("JAXLINT_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def analysed(monkeypatch):
    """The names of the modules that were analysed rather than recalled."""
    names, run_job = [], jobs.run_job

    def spy(analyser, job):
        names.append(Path(job.path).name)
        return run_job(analyser, job)

    monkeypatch.setattr(jobs, "run_job", spy)
    return names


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
    assert analysed == ["a.py", "b.py"]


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
