"""Each page in `rules/` tells the truth about JAX and about jaxlint.

A program's fence says what running it shows: `raises=` an exception (by default, none), `prints=`
some text, `compiles=` so many times, or leaves `jit=` on or off.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import jaxlint

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path.stem: path.read_text("utf-8") for path in sorted(ROOT.glob("rules/JAX*.md"))}
FENCE = re.compile(r"^```python (bad|good)(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Program(NamedTuple):
    code: str
    verdict: str
    claims: dict[str, str]
    text: str


PROGRAMS = [
    Program(code, verdict, dict(claim.split("=") for claim in claims.split()), text)
    for code, page in PAGES.items()
    for verdict, claims, text in FENCE.findall(page)
]
LINTED = [program for program in PROGRAMS if not program.code.startswith("JAX9")]


def label(program):
    return f"{program.code}-{program.verdict}"


def save(program, folder):
    """Each program is a project of its own."""
    path = folder / label(program) / "program.py"
    path.parent.mkdir()
    (path.parent / "pyproject.toml").touch()
    path.write_text(program.text, "utf-8")
    return str(path)


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    paths = {label(program): save(program, folder) for program in PROGRAMS}
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("run_programs.py"), *paths.values()],
        env={**os.environ, "JAX_PLATFORMS": "cpu"},
        stdout=subprocess.PIPE,
        check=True,
    )
    results = json.loads(done.stdout)
    return {name: results[path] for name, path in paths.items()}


@pytest.mark.parametrize("program", PROGRAMS, ids=label)
def test_jax_does_what_the_page_says(program, observed):
    seen, claims = observed[label(program)], {"raises": "", **program.claims}
    assert claims.pop("prints", "") in seen["prints"]
    assert {claim: seen[claim] for claim in claims} == claims


@pytest.mark.parametrize("program", LINTED, ids=label)
def test_jaxlint_reports_the_bad_program_alone(program, tmp_path):
    findings = jaxlint.lint([save(program, tmp_path)])
    expected = {program.code} if program.verdict == "bad" else set()
    assert {finding.code for finding in findings} == expected
    # A failed `assert` shows a wrong result, which JAX itself lets pass.
    jax_raises = program.claims.get("raises", "AssertionError") != "AssertionError"
    assert any(finding.severity == "error" for finding in findings) == jax_raises


@pytest.mark.parametrize("code", PAGES)
def test_page_has_both_programs_and_a_fix(code):
    bad, good = (program for program in PROGRAMS if program.code == code)
    assert (bad.verdict, good.verdict) == ("bad", "good")
    assert bad.claims, "the bad program must show its fault when it runs"
    assert "raises" not in good.claims
    assert "\n**Fix.** " in PAGES[code]


def test_pages_index_and_rules_agree():
    from jaxlint.checks import RULES

    titles = {code: page.splitlines()[0] for code, page in PAGES.items()}
    assert titles == {code: f"# {code}: {name}" for code, name in RULES.items()}
    index = (ROOT / "docs" / "rules.md").read_text("utf-8")
    rows = re.findall(r"^\| \[(JAX\d+)\]\(\.\./rules/\1\.md\) \| ([a-z-]+) \|", index, re.MULTILINE)
    assert rows == sorted(RULES.items())
