"""Finding the project's environment, its JAX and its interpreter."""

import sys

import pytest
from support.folder import posix

from jaxlint.config import Settings
from jaxlint.diagnostics import JaxlintError
from jaxlint.project.environment import detection


def environment_files(name, version=None):
    jax = {f"{name}/lib/python3.11/site-packages/jax-{version}.dist-info/METADATA": ""}
    return {f"{name}/bin/python": "", **(jax if version else {})}


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({**environment_files(".venv", "0.4.35"), "requirements.txt": "jax==0.3.1"}, (0, 4, 35)),
        ({"requirements.txt": "# jax==0.1.1\r\njaxlib==0.2.2\r\njax[cpu] == 0.3.25"}, (0, 3, 25)),
        ({"pyproject.toml": 'dependencies = ["numpy", "jax>=0.4.1,<=0.4.13"]'}, (0, 4, 13)),
        ({"uv.lock": '[[package]]\nname = "jax"\nversion = "0.6.2"\n'}, (0, 6, 2)),
        ({"requirements.txt": "jax>=0.3.25\nmy-jax==0.1.0"}, (0, 9, 1)),
    ],
)
def test_the_projects_jax_version(folder, monkeypatch, files, version):
    folder.write(files | environment_files("active", "0.9.1"))
    monkeypatch.setenv("VIRTUAL_ENV", str(folder / "active"))
    assert detection.jax_version(Settings(str(folder.root))) == version
    assert detection.jax_version(Settings(str(folder.root), jax_version=(1, 2, 3))) == (1, 2, 3)


@posix
def test_the_interpreter_for_verification(folder, monkeypatch):
    settings = Settings(str(folder.root))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    assert detection.find_python(settings, None) == sys.executable
    folder.write(environment_files(".venv", "0.4.35") | environment_files("active"))
    monkeypatch.setenv("VIRTUAL_ENV", str(folder / "active"))
    assert detection.find_python(settings, None) == str(folder / ".venv/bin/python")
    folder.write(environment_files("active", "0.9.1"))
    assert detection.find_python(settings, None) == str(folder / "active/bin/python")
    assert detection.find_python(settings, str(folder / ".venv")).endswith(".venv/bin/python")
    with pytest.raises(JaxlintError, match="`no-such-python`"):
        detection.find_python(settings, "no-such-python")
