"""`[tool.jaxlint]`: its forms, its mistakes, and what it selects."""

import os

import pytest

from jaxlint.checks import RULES
from jaxlint.config import Settings
from jaxlint.config.loading import resolve
from jaxlint.config.patterns import expanded
from jaxlint.diagnostics import JaxlintError

TABLE = '[tool.jaxlint]\n# é\nignore = ["JAX5"]\njax-version = "0.4"\n'


def load(folder, table="", **flags):
    folder.write({"pyproject.toml": f"[tool.jaxlint]\n{table}\n"})
    return resolve(str(folder.root), RULES, flags)[0]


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
    root = os.path.abspath("/home/work [1]")
    settings = Settings(root, exclude=tuple(expanded(pattern)))
    assert settings.excludes(os.path.join(root, "src", "old", "a1.py")) == excluded
