"""`--fix` edits only what it may, all of a fix or none, and says what it did."""

import os
import signal
import subprocess
import sys

import pytest
from support.folder import posix
from support.samples import FLAG

LIBRARY = "import jax\n\n\n@jax.jit\ndef f(x, flag):\n    return x if flag else -x\n"
USER = "import jax\nfrom lib import f\n\n\n@jax.jit\ndef g(x, flag):\n    return f(x, flag)\n\n\n"
USER += "g(1.0, True)\n"


@pytest.mark.parametrize("repository", [True, False])
@pytest.mark.parametrize("way", ["import", "link"])
@posix
def test_an_ignored_file_is_edited_only_when_named(folder, repository, way):
    folder.write({"pyproject.toml": "", ".gitignore": "vendor\n", "vendor/lib.py": FLAG})
    if way == "link":
        (folder / "main.py").symlink_to("vendor/lib.py")
    else:
        folder.write({"main.py": "from vendor.lib import scale\n\nscale(1.0, True)\n"})
    if repository:
        folder.git("init", "-q")
    done = folder.jaxlint("--fix")
    assert (done.returncode, (folder / "vendor/lib.py").read_text()) == (1, FLAG)
    assert "git ignores it" in done.err
    assert folder.jaxlint("--diff").out == ""
    assert folder.jaxlint("--fix", "vendor/lib.py").returncode == 0


def test_every_edited_file_is_listed(folder):
    folder.write({"pyproject.toml": "", "lib.py": LIBRARY, "user.py": USER})
    lines = folder.jaxlint("--fix", "lib.py").out.splitlines()
    assert [line.split(":")[0].strip() for line in lines[1:-1]] == ["lib.py", "user.py"]


def test_a_read_only_file_holds_back_only_its_own_fixes(folder):
    folder.write({"a.py": FLAG, "lib.py": LIBRARY, "user.py": USER})
    (folder / "user.py").chmod(0o444)
    done = folder.jaxlint("--fix")
    assert done.returncode == 2
    assert "user.py was not fixed: it is read-only" in done.err
    assert "Fixed 1 finding in 1 file:\n  a.py" in done.out
    assert "lib.py:6:17: error JAX201" in done.out
    assert (folder / "lib.py").read_text() == LIBRARY


def with_replace(folder, body):
    """Run `--fix` with some lines of Python ahead of each file's replacement."""
    script = (
        "import os, signal, sys\nreplace = os.replace\ndef hook(source, target):\n"
        f"    {body}\n    replace(source, target)\n"
        "os.replace = hook\nfrom jaxlint.cli import main\nmain()"
    )
    return subprocess.run(
        [sys.executable, "-c", script, "--fix", "--no-cache"],
        cwd=folder.root,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@posix
def test_a_signal_while_writing_leaves_the_fix_whole(folder, name):
    folder.write({"lib.py": LIBRARY, "user.py": USER})
    done = with_replace(folder, f"os.kill(os.getpid(), signal.{name})")
    assert done.returncode == 130
    assert "in 2 files" in done.stderr
    assert sorted(os.listdir(folder.root)) == ["lib.py", "user.py"]
    assert folder.found() == []


@posix
def test_a_file_that_refuses_at_the_last_moment_holds_back_only_its_own_fixes(folder):
    folder.write({"a.py": FLAG, "lib.py": LIBRARY, "user.py": USER})
    done = with_replace(folder, "if target.endswith('user.py'): raise OSError(16, 'it is busy')")
    assert done.returncode == 2
    assert "user.py was not fixed: it is busy" in done.stderr
    assert "Fixed 1 finding in 1 file:\n  a.py" in done.stdout
    assert folder.found() == ["lib.py:6:17 JAX201"]
