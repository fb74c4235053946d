"""A page fails if jaxlint or JAX does other than its marks say."""

from pathlib import Path

import pytest

from support import pages

FAULT = "jax.jit(lambda x: float(x))(1.0)"
# Behind this, jaxlint and JAX see different programs.
UNSEEN = "exec({!r})\n".format


def check(page, folder):
    (program,) = pages.parse(page).values()
    pages.check(program, folder)


def test_the_example_of_the_format(tmp_path):
    check(Path(__file__).parents[1].joinpath("README.md").read_text().split("````")[1], tmp_path)


def test_a_program_may_have_settings(tmp_path):
    program = f"## A\n```python\n{FAULT}\n```\n"
    settings = '```toml pyproject.toml\n[tool.jaxlint]\nignore = ["JAX1"]\n```\n'
    with pytest.raises(AssertionError, match="JAX raises these too"):
        check(program + settings, tmp_path)


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        (FAULT, "jaxlint's findings"),
        (f"{FAULT}  # warning JAX103", "jaxlint's findings"),
        ("x = 1  # error JAX103", "jaxlint's findings"),
        (f"{FAULT}  # error JAX103 (masked)", "JAX raises these too"),
        (f"{FAULT}  # error JAX103 (sometimes)", "no such remark"),
        (f"{FAULT}  # error JAX103\n1 / 0", "JAX raises these too"),
        (f"{UNSEEN('float = abs')}{FAULT}  # error JAX103", "JAX does not raise these"),
        ("reveal_type(1)  # revealed: 2", "jaxlint's values"),
        ("reveal_type(1)", "jaxlint's values"),
        (f"n = 1\n{UNSEEN('n = 2')}reveal_type(n)  # revealed: 1", "JAX's values"),
    ],
)
def test_a_wrong_mark_fails(tmp_path, code, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check(f"## A\n```python\n{code}\n```\n", tmp_path)
