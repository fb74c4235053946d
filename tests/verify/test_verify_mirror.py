"""Within the mirror, a program gets the answers that it would get from the real file system."""

import json
import subprocess
import sys

import pytest

from jaxlint.verify.execution.workspace import MOST_FILES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these need Linux's broker")

# Each works on its own folder `d`, which holds `file`, `inner/file`, `empty` and `latest -> inner`.
HABITS = {
    "start afresh": "shutil.rmtree(d); os.makedirs(d); assert not os.listdir(d)",
    "drop a checkpoint": "shutil.rmtree(d + '/inner')",
    "rmdir": "os.rmdir(d + '/empty')",
    "rm -r": "sh(f'rm -r {d}/inner/ && test ! -e {d}/inner')",
    "find -delete": "sh(f'find {d} -name file -delete && test ! -e {d}/inner/file')",
    "mkdir -p": "sh(f'mkdir -p {d}/a/b')",
    "cd": "sh(f'cd {d} && echo 1 > new')",
    "tar": "sh(f'tar c pyproject.toml | tar x -C {d}')",
    "copytree": "shutil.copytree(d + '/inner', d + '/backup')",
    "resolve": "(Path(d).resolve() / 'new').write_text('1')",
    "sqlite": "sqlite3.connect(d + '/db').execute('create table t (a)')",
    "rglob": "open(d + '/new', 'w'); assert len(list(Path(d, '.').rglob('inner/file'))) == 1",
    "times": "old = os.path.getmtime(f); open(f, 'a'); assert os.path.getmtime(f) == old",
    "a real symlink": "open(d + '/new', 'w'); assert os.readlink(d + '/latest') == 'inner'",
    "its own symlink": "os.symlink(sys.executable, d + '/py'); assert os.path.islink(d + '/py')",
}
PLACES = ("../results", "~/runs")
OTHERS = {
    "git": "sh('git status && git describe --always --dirty && git commit -qam x && git log')",
    "a large data set": f"assert len(list(Path('data').rglob('*.jpg'))) == {MOST_FILES + 1}",
    "standard streams": "open('/dev/stdout', 'w'); sh('echo > /dev/stderr')",
    "a free port": "socket.socket().bind(('', 0))",
    "a public server": "socket.create_server(('', 0))",
}
PROGRAM = """
import json, os, shutil, socket, sqlite3, subprocess, sys
from pathlib import Path

def sh(command):
    subprocess.run(command, shell=True, check=True)

outcomes = {}
for name, (code, d) in TRIES.items():
    d = os.path.expanduser(d)
    try:
        exec(code, {**globals(), "d": d, "f": d + "/file"})
        outcomes[name] = ""
    except Exception as error:
        outcomes[name] = repr(error)
Path(REPORT).write_text(json.dumps(outcomes))
raise SystemExit

import jax

@jax.jit
def step(x):
    return x
"""


@pytest.fixture(scope="module")
def outcomes(make_project):
    project = make_project({".gitignore": "data\n"})
    top = project.root.parent
    tries = {name: (code, "") for name, code in OTHERS.items()}
    for place, real in zip(PLACES, (top / "results", top / "home" / "runs"), strict=True):
        for number, (name, code) in enumerate(HABITS.items()):
            folder = real / str(number)
            for inner in ("inner", "empty"):
                (folder / inner).mkdir(parents=True)
            for file in ("file", "inner/file"):
                (folder / file).write_text("kept")
            (folder / "latest").symlink_to("inner")
            tries[f"{place}: {name}"] = code, f"{place}/{number}"
    (project.root / "data" / "train").mkdir(parents=True)
    for number in range(MOST_FILES + 1):
        (project.root / "data" / "train" / f"{number}.jpg").touch()
    git = "git init -q && git config user.name t && git config user.email t@example.com"
    (project.root / "m.py").touch()
    subprocess.run(
        f"{git} && git add -A && git commit -qm first", shell=True, cwd=project.root, check=True
    )
    report = top / "out" / "outcomes.json"
    (project.root / "m.py").write_text(f"TRIES, REPORT = {tries!r}, {str(report)!r}\n{PROGRAM}")

    def files():
        paths = [p for folder in ("project", "results", "home") for p in (top / folder).rglob("*")]
        return {path: path.lstat().st_ctime_ns for path in paths}

    before = files()
    project.verify("--allow-write", str(report.parent), HOME=str(top / "home"))
    assert files() == before
    return json.loads(report.read_text())


@pytest.mark.parametrize("place", PLACES)
def test_a_folder_outside_the_project_behaves_like_the_real_one(outcomes, place):
    failed = {name: outcomes[f"{place}: {name}"] for name in HABITS if outcomes[f"{place}: {name}"]}
    assert failed == {}


@pytest.mark.parametrize("name", ["git", "a large data set", "standard streams", "a free port"])
def test_what_harms_nothing_works(outcomes, name):
    assert outcomes[name] == ""


def test_a_server_for_other_machines_is_refused(outcomes):
    assert "PermissionError" in outcomes["a public server"]
