"""jaxlint installed away from its checkout: from a wheel, from a git URL, and by pre-commit."""

import os
import shutil
import site
import sys

import pytest
from support.folder import REPOSITORY, Folder, posix
from support.samples import CALLER, FLAG, FLAG_CELLS, HELPER, notebook

SHIPPED = ["jaxlint", "rules", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml"]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository that holds the working tree as it is now."""
    copy = Folder(tmp_path_factory.mktemp("clone"))
    for name in SHIPPED:
        if (REPOSITORY / name).is_dir():
            shutil.copytree(REPOSITORY / name, copy / name, ignore=shutil.ignore_patterns("*.pyc"))
        else:
            shutil.copy(REPOSITORY / name, copy / name)
    copy.git("init")
    copy.git("add", ".")
    copy.git("commit", "-m", "copy")
    return copy.root


@pytest.mark.parametrize("origin", ["wheel", "git"])
@posix
def test_it_lints_fixes_and_explains(folder, clone, tmp_path, origin):
    source = f"git+{clone.as_uri()}"
    if origin == "wheel":  # `build` makes the sdist, and the wheel from that.
        folder.run(sys.executable, "-m", "build", "-n", "-o", tmp_path / "dist", clone, check=True)
        (source,) = tmp_path.glob("dist/jaxlint_jit-*.whl")
    target = tmp_path / "installed"
    install = ["install", "--no-deps", "--no-build-isolation", "--no-compile", "--target", target]
    folder.run(sys.executable, "-m", "pip", *install, source, check=True)

    # `-S` keeps the checkout's editable install out; the dependencies come from this environment.
    command = [sys.executable, "-S", target / "bin/jaxlint"]
    env = {"PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])}
    folder.write({"a.py": FLAG})
    assert "error JAX201" in folder.run(*command, env=env).out
    assert folder.run(*command, "--fix", env=env).returncode == 0
    assert "static_argnames" in (folder / "a.py").read_text()
    assert folder.run(*command, "--explain", "JAX201", env=env).out.startswith("# JAX201")


def test_the_pre_commit_hooks(folder, clone, tmp_path):
    settings = '[tool.jaxlint]\nexclude = ["old"]\n'
    staged = {"helper.py": HELPER, "n.ipynb": notebook(*FLAG_CELLS), "old/a.py": FLAG}
    folder.write({"pyproject.toml": settings, "main.py": CALLER}).git("init")
    folder.git("add", ".")
    folder.git("commit", "-m", "the jit, which is not staged below")
    folder.write(staged).git("add", ".")

    # Both hooks in turn, in an environment that pre-commit builds and that has no JAX.
    env = {"PRE_COMMIT_HOME": str(tmp_path / "hooks"), "PIP_COMPILE": "0"}
    done = folder.run("pre-commit", "try-repo", clone, env=env)
    assert done.returncode == 1, done.out
    report, _, fixing = done.out.partition("- hook id: jaxlint-fix")
    assert "helper.py:5:12: error JAX101" in report
    assert "n.ipynb:cell 3:3:8: error JAX201" in report
    assert "old/a.py" not in done.out
    assert "files were modified by this hook" in fixing
    assert folder.git("diff", "--name-only").out.split() == ["helper.py", "n.ipynb"]
    assert folder.found() == []
