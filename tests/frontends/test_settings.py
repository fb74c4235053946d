"""`[tool.jaxlint]`, discovery, and finding the project's JAX."""

import os
import sys

import pytest

from jaxlint.checks import RULES
from jaxlint.config import Settings
from jaxlint.config.loading import resolve
from jaxlint.config.patterns import expanded
from jaxlint.diagnostics import JaxlintError
from jaxlint.project.environment import detection
from jaxlint.project.files import discovery

TABLE = '[tool.jaxlint]\n# é\nignore = ["JAX5"]\njax-version = "0.4"\n'


def load(folder, table="", **flags):
    folder.write({"pyproject.toml": f"[tool.jaxlint]\n{table}\n"})
    return resolve(str(folder.root), RULES, flags)[0]


def discovered(folder, *paths, **fields):
    named = [str(folder / path) for path in paths or ["."]]
    files = discovery.discover(named, Settings(str(folder.root), **fields))
    return [os.path.relpath(file, folder.root) for file in files]


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r").encode("utf-16"),
        b"[ tool ]\n\tjaxlint={ 'ignore'=' jax5 ', jax-version='0.4.0' }",
    ],
)
def test_every_form_of_the_file_gives_the_same_settings(folder, content):
    folder.write({"pyproject.toml": content, "a/pyproject.toml": "[project]", "a/b.py": ""})
    wanted = Settings(str(folder.root), ignore=("JAX5",), jax_version=(0, 4, 0))
    assert resolve(str(folder / "a/b.py"), RULES, {})[0] == wanted


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('selct = ["JAX1"]', "`selct`.*did you mean `select`"),
        ('static_style = "argnames"', "did you mean `static-style`"),
        ('ignore = ["JAX999"]', "`ignore`.*unknown code `JAX999`"),
        ("select = []", "empty"),
        ("select = [101]", "list of strings"),
        ("verify = true", "no setting may make jaxlint run code"),
        ('run = "pytest"', "no setting may make jaxlint run code"),
        ('python = "python"', "no setting may make jaxlint run code"),
        ("diff = true", "pass --diff on the command line"),
        ("jax-version = 0.10", "version in quotes"),
        ('fix = "no"', "true or false"),
        ('output-format = "xml"', "one of full, concise"),
        ('assume-jit = ["train"]', "MODULE:FUNCTION"),
        ('exclude = ["[z-a]"]', "not a file pattern"),
        ('per-file-ignores = { "a.py" = ["E501"] }', "unknown code `E501`"),
        ("verify-timeout = 0", "seconds"),
        ("select = [", "not valid TOML"),
        ("fix = yes", "not valid TOML.*\n  fix = yes"),
        ("[tool.JAXlint]", "must be spelt"),
        ("[jaxlint]", "must be spelt"),
    ],
)
def test_a_bad_setting_is_named(folder, table, message):
    with pytest.raises(JaxlintError, match=f"pyproject.toml.*{message}"):
        load(folder, table)


@pytest.mark.parametrize(
    ("table", "flags", "reported"),
    [
        ("", {}, "JAX101 JAX102 JAX201"),
        ('extend-select = ["JAX903"]', {}, "JAX101 JAX102 JAX201 JAX903"),
        ('select = ["ALL"]\nignore = ["JAX1"]', {}, "JAX201 JAX903"),
        ('select = ["JAX101", "JAX2"]\nignore = ["JAX1", "JAX2"]', {}, "JAX101"),
        ('ignore = ["JAX1"]', {"select": ["JAX1"]}, "JAX101 JAX102"),
        ('ignore = ["JAX101"]', {"ignore": ["JAX102,JAX9"]}, "JAX201"),
        ('per-file-ignores = { "tests/*" = ["JAX1"], "b.py" = ["JAX2"] }', {}, "JAX201"),
        ('per-file-ignores = { "!src/*" = ["JAX2"] }', {}, "JAX101 JAX102"),
    ],
)
def test_selection(folder, table, flags, reported):
    settings, path = load(folder, table, **flags), str(folder / "tests/unit/a.py")
    codes = ["JAX101", "JAX102", "JAX201", "JAX903"]
    assert [code for code in codes if settings.reports(code, path)] == reported.split()


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        *[(p, True) for p in ["old", "old/", "*.py", "src/old", "./src", "/src", "src\\old"]],
        *[(p, True) for p in ["**/old/**", "src/**/a1.py", "src/{new,old}/*", "a[0-9].p?"]],
        *[(p, False) for p in ["ol", "old/a1.py", "a[!0-9].py", "home", "work*", "src/new"]],
    ],
)
def test_patterns(pattern, excluded):
    settings = Settings("/home/work [1]", exclude=tuple(expanded(pattern)))
    assert settings.excludes("/home/work [1]/src/old/a1.py") == excluded


@pytest.mark.parametrize("repository", [True, False])
def test_a_walk_skips_ignored_files_and_environments(folder, repository):
    kept = ["a.py", "dist/__init__.py", "n.ipynb", "src/keep_gen.py", "src/é b.py"]
    skipped = ["out/a.py", "src/x_gen.py", "src/local.py", "e/lib/a.py", "c/a.py", "a.txt"]
    skipped += ["e/pyvenv.cfg", "c/conda-meta/history", ".ipynb_checkpoints/n.ipynb", "_build/a.py"]
    ignores = {".gitignore": "out/\r\n*_gen.py\r\n[z-a]\r\n", "src/.gitignore": "/local.py\n!keep*"}
    folder.write(dict.fromkeys(kept + skipped, "") | ignores)
    if repository:
        folder.git("init")
    assert discovered(folder) == kept
    assert discovered(folder, "src") == kept[-2:]
    assert discovered(folder, "out", "a.txt", "a.txt") == ["a.txt", "out/a.py"]
    assert discovered(folder, "a.py", "src", exclude=("a.py", "src")) == []


def test_links_neither_loop_nor_double_a_file(folder):
    folder.write({"a/real.py": "", "../outside.py": ""})
    for name, target in {"a/up": "..", "twin.py": "a/real.py", "o.py": "../outside.py"}.items():
        (folder / name).symlink_to(target)
    assert discovered(folder) == ["a/real.py", "o.py"]


def test_discovery_runs_no_program_that_a_repository_names(folder):
    folder.write({"a.py": ""}).git("init")
    folder.git("add", "a.py")
    folder.git("config", "core.fsmonitor", "touch ran; false")
    assert discovered(folder) == ["a.py"]
    assert not (folder / "ran").exists()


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
