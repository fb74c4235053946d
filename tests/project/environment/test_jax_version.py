"""The project's JAX, as its requirement and lock files tell it."""

import sys

import pytest
from support.programs import write

from jaxlint.config import Settings
from jaxlint.project.environment import detection
from jaxlint.project.environment.requirements import Requirements

POETRY = "[tool.poetry.dependencies]\npython = '^3.10'\n"
CONDA = "name: demo\ndependencies:\n  - python=3.11\n"
UV_LOCK = '[[package]]\nname = "jax"\nversion = "0.4.30"\n'
WORKSPACE = "[tool.uv.workspace]\nmembers = ['packages/*']\n"


@pytest.fixture
def version_of(tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setattr(detection, "sys", type(sys)("sys"))
    detection.sys.path = []

    def version(files, root="."):
        write(tmp_path, {".git/HEAD": "", **files})
        found = detection.jax_version(Settings(str((tmp_path / root).resolve())))
        return found and ".".join(map(str, found))

    return version


@pytest.mark.parametrize(
    ("name", "text", "version"),
    [
        ("requirements.txt", "jax<0.6", "0.5.3"),
        ("requirements.txt", "jax < 0.4.24  # trapz", "0.4.23"),
        ("requirements.txt", "JAX[cuda12]~=0.4.20", "0.4.38"),
        ("requirements.txt", "jax==0.4.*", "0.4.38"),
        ("requirements.txt", "jax==0.5", "0.5.0"),
        ("requirements.txt", "jax<0.6,!=0.5.3,>=0.4", "0.5.2"),
        ("requirements.txt", "jax==0.99.1", "0.99.1"),
        ("requirements.txt", "jax==0.4.26 \\\n    --hash=sha256:00", "0.4.26"),
        ("requirements.txt", "jax==0.4.13;python_version<'3.9'\njax>=0.5;os_name!=''", "0.4.13"),
        ("requirements.txt", "jax>=0.4\njaxlib<0.5\njax-md==0.2.8\n# jax<0.5", None),
        ("requirements.txt", "jax~=0.4\njax @ file:///jax-0.1.0.zip\njax=!=1", "NEWEST"),
        ("requirements-dev.txt", "jax<=0.4.31", "0.4.31"),
        ("requirements/base.txt", "jax<=0.4.31", "0.4.31"),
        ("pyproject.toml", "[project]\ndependencies = ['jax (>=0.4,<0.5)']", "0.4.38"),
        ("pyproject.toml", "[project.optional-dependencies]\njax = ['jax<0.7']", "0.6.2"),
        ("pyproject.toml", "[dependency-groups]\ndev = ['jax<0.7']", "0.6.2"),
        ("pyproject.toml", "[project]\ndescription = 'jax<0.5'", None),
        ("pyproject.toml", "[project\ndependencies = ['jax<0.5']", None),
        ("pyproject.toml", POETRY + "jax = '^0.4.20'", "0.4.38"),
        ("pyproject.toml", POETRY + "jax = '~0.5'", "0.5.3"),
        ("pyproject.toml", POETRY + "jax = '0.4.20'", "0.4.20"),
        ("pyproject.toml", POETRY + "jax = '*'", None),
        ("pyproject.toml", POETRY + "jax = '>=0.3 <0.4 || 0.5.*'", "0.5.3"),
        ("pyproject.toml", POETRY + "jax = {version = '^0.4', extras = ['cuda12']}", "0.4.38"),
        ("pyproject.toml", POETRY + "jax = [{version = '0.4.13'}, {version = '^0.6'}]", "0.4.13"),
        ("pixi.toml", "[dependencies]\njax = '0.4.*'", "0.4.38"),
        ("pixi.toml", "[pypi-dependencies]\njax = {version = '>=0.4.30, <0.6'}", "0.5.3"),
        ("Pipfile", "[packages]\njax = '==0.4.20'", "0.4.20"),
        ("environment.yml", CONDA + "  - jax=0.4", "0.4.38"),
        ("environment.yml", CONDA + "  - conda-forge::jax=0.4.20=pyhd8ed1ab_0", "0.4.20"),
        ("environment.yml", CONDA + "  - jax 0.4.20 pyhd8ed1ab_0", "0.4.20"),
        ("environment.yaml", CONDA + "  - jax >=0.4.1,<0.4.24", "0.4.23"),
        ("environment.yml", CONDA + "  - pip:\n      - jax[cpu]~=0.5.0", "0.5.3"),
        ("environment.yml", CONDA + "  - jaxlib=0.4.1\n  - jax", None),
        ("setup.cfg", "[options]\ninstall_requires =\n    numpy\n    jax<0.5", "0.4.38"),
        ("setup.py", "setup(install_requires=['numpy', 'jax>=0.3,<0.4'])", "0.3.25"),
        ("pixi.lock", "- conda: ch/noarch/jax-0.4.35-pyhd8ed1ab_1.conda", "0.4.35"),
        ("pixi.lock", "- pypi: p/jaxlib-0.4.1-py3.whl\n- pypi: p/jax-0.5.3-py3.whl", "0.5.3"),
        ("Pipfile.lock", '{"default": {"jax": {"hashes": [], "version": "==0.4.9"}}}', "0.4.9"),
        ("poetry.lock", UV_LOCK + UV_LOCK.replace("4.30", "6.2"), "0.4.30"),
    ],
)
def test_each_format_gives_the_newest_release_that_it_admits(version_of, name, text, version):
    found = version_of({name: text})
    if version == "NEWEST":
        assert tuple(map(int, found.split("."))) >= (0, 12, 2)
    else:
        assert found == version


def test_an_included_file_is_read_once(version_of):
    files = {"requirements.txt": "-r ci/pins.txt", "ci/pins.txt": "-c ../requirements.txt\njax<0.5"}
    assert version_of(files) == "0.4.38"


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"pyproject.toml": WORKSPACE, "uv.lock": UV_LOCK}, "0.4.30"),
        ({"poetry.lock": UV_LOCK + '[package.source]\nurl = "packages/a"\n'}, "0.4.30"),
        ({"uv.lock": UV_LOCK}, None),
        ({"pyproject.toml": WORKSPACE, "uv.lock": UV_LOCK, "packages/a/.git/HEAD": ""}, None),
        (
            {
                "pyproject.toml": WORKSPACE,
                "uv.lock": UV_LOCK,
                "packages/a/setup.py": "'jax==0.5.1'",
            },
            "0.5.1",
        ),
    ],
)
def test_a_member_has_the_jax_of_its_workspace(version_of, files, version):
    assert version_of({"packages/a/pyproject.toml": "", **files}, "packages/a") == version


@pytest.mark.parametrize(
    ("required", "version"), [("jax<0.6", "0.4.20"), ("jax<0.4.10", "0.4.9"), ("jax>=0.6", None)]
)
def test_the_active_jax_counts_if_it_is_admitted(
    version_of, tmp_path, monkeypatch, required, version
):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    installed = "active/lib/python3.11/site-packages/jax-0.4.20.dist-info/METADATA"
    assert version_of({installed: "", "requirements.txt": required}) == version


@pytest.mark.parametrize(
    ("required", "oldest"), [("jax>0.4.9", (0, 4, 10)), ("jax~=0.5", (0, 5, 0)), ("jax<0.5", None)]
)
def test_the_oldest_release_is_the_stated_lower_bound(tmp_path, required, oldest):
    write(tmp_path, {"requirements.txt": required})
    assert Requirements(str(tmp_path)).oldest() == oldest
