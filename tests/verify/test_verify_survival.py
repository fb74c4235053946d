"""The user's code may do anything, and the user's interpreter may lack JAX."""

import os
import pty
import re
import shutil
import subprocess
import venv
from types import SimpleNamespace

import pytest

from jaxlint.cli import streams

JITTED = "import jax\n\n@jax.jit\ndef {name}(x):\n    return x + 1\n"
# Each goes wrong before importing JAX, which keeps these quick.
OPENINGS = {
    "exits": "import sys; sys.exit(3)",
    "vanishes": "import os; os._exit(7)",
    "segfaults": "import os, signal; os.kill(os.getpid(), signal.SIGSEGV)",
    "asks": "input('name? ')",
    "raises": "import no_such_package",
}
CRASH_IN_A_CALL = """
import os
import signal

import jax

print("[not json" * 100_000)


@jax.jit
def crashes(x):
    os.kill(os.getpid(), signal.SIGSEGV)


@jax.jit
def survives(x):
    print("\\x1b[2J")
    return x
"""


@pytest.fixture(scope="module")
def verified(make_project):
    files = {f"{name}.py": f"{code}\n{JITTED.format(name=name)}" for name, code in OPENINGS.items()}
    return make_project({**files, "noisy.py": CRASH_IN_A_CALL}).verify()


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        ("exits", "sys.exit(3)"),
        ("vanishes", "status 7"),
        ("segfaults", "SIGSEGV"),
        ("asks", "standard input"),
        ("raises", "no_such_package"),
        ("crashes", "SIGSEGV"),
    ],
)
def test_a_module_that_goes_wrong_gets_the_reason(verified, function, reason):
    assert verified.results[function]["status"] == "unverified"
    assert reason in verified.results[function]["reason"]


def test_the_rest_are_still_verified(verified):
    assert verified.results["survives"]["status"] == "compiled"
    assert "not json" not in verified.stderr


def test_a_hang_ends_at_the_time_limit(make_project):
    hangs = f"while True:\n    print('on and on')\n{JITTED.format(name='f')}"
    result = make_project({"m.py": hangs}).verify("--verify-timeout", "1").results["f"]
    assert result["status"] == "unverified"
    assert "timed out after 1 s" in result["reason"]


def test_a_terminal_shows_progress(make_project):
    project = make_project({"shown.py": f"raise ValueError\n{JITTED.format(name='f')}"})
    screen, terminal = pty.openpty()
    subprocess.run(project.command(), cwd=project.root, stdout=subprocess.DEVNULL, stderr=terminal)
    os.close(terminal)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    wanted = r"verifying, \d+ s, 0 of 1 functions compiled: shown.py \(module 1 of 1\)"
    assert re.search(wanted, shown.partition("Verification of")[0])


def test_no_jax_is_exit_2_with_the_remedy(make_project, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    project = make_project({"m.py": JITTED.format(name="f")})
    verified = project.verify(python=str(tmp_path / "bare" / "bin" / "python"))
    assert verified.status == 2
    assert "pip install jax" in verified.stderr


def test_a_log_gets_a_line_every_so_often(capfd, monkeypatch):
    monkeypatch.setattr(streams, "time", clock := SimpleNamespace(monotonic=lambda: 0))
    line = streams.ProgressLine()
    for second in range(40):
        clock.monotonic = lambda second=second: second
        line.show(f"at {second}")
    assert capfd.readouterr().err == "jaxlint: at 15\njaxlint: at 30\n"


def test_the_oldest_python_loads_definitions(make_project, tmp_path):
    python = shutil.which("python3.10")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip("there is no Python 3.10")
    # Loading is over by the time that JAX is imported, so one that only raises will do.
    (tmp_path / "jax").mkdir()
    (tmp_path / "jax" / "__init__.py").write_text("raise ImportError('it came this far')")
    module = "from __future__ import annotations\n" + JITTED.format(name="f")
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    verified = make_project({"m.py": module}).verify(
        "--run", "true", python=python, PYTHONPATH=path
    )
    assert "it came this far" in verified.stderr
