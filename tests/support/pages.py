"""Collects the programs on a Markdown page as tests. `tests/README.md` describes the format."""

import re
from typing import NamedTuple

import pytest

from jaxlint.checks import RULES
from jaxlint.config.loading import resolve
from jaxlint.driver.linter import Linter
from support import programs, reveal

PRELUDE = programs.PRELUDE.replace("\n", "; from typing import reveal_type\n")
BLOCK = re.compile(r"^## (.+)$|^```(\w+) *(.*)\n((?s:.*?))^```$", re.MULTILINE)
FINDING = re.compile(r"# (error|warning) (JAX\d+)(?: \((.*?)\))?")
REVEALED = re.compile(r"# revealed: (.*)")


class Program(NamedTuple):
    files: dict[str, str]
    # Code that JAX runs after `main.py`, and that jaxlint does not see.
    caller: list[str]
    # The packages without which it is skipped.
    needs: list[str]

    def marks(self, pattern):
        for name, text in self.files.items():
            for row, line in enumerate(text.split("\n"), 1):
                for match in pattern.finditer(line):
                    yield name, row, *match.groups("")


class Page(pytest.File):
    def collect(self):
        for title, program in parse(self.path.read_text("utf-8")).items():
            yield Case.from_parent(self, name=title, callobj=_test_of(program))


class Case(pytest.Function):
    def reportinfo(self):
        return (
            self.path,
            self.path.read_text("utf-8").split("\n").index(f"## {self.name}"),
            self.name,
        )


def _test_of(program):
    return lambda tmp_path: check(program, tmp_path)


def parse(page):
    found = {}
    needs = re.findall(r"^Needs `(\w+)`\.$", page, re.MULTILINE)
    for title, language, name, text in BLOCK.findall(page):
        if title:
            assert title not in found, f"two programs are called {title!r}"
            program = found[title] = Program({}, [], needs)
        elif name == "caller":
            program.caller.append(text)
        else:
            name = name or "main.py"
            assert name not in program.files, f"two blocks are called {name}"
            program.files[name] = PRELUDE + text if language == "python" else text
    assert found, "the page has no program"
    assert all("main.py" in program.files for program in found.values()), "a program is missing"
    return found


def check(program, folder):
    programs.write(folder, {"pyproject.toml": "", **program.files})
    with reveal.inferring() as inferred:
        linter = Linter(resolve(str(folder), RULES, {"jax_version": "0.10.2"})[0])
        report = linter.lint(linter.project.files())
    assert report.failures == []
    expected = sorted(mark[:4] for mark in program.marks(FINDING))
    assert programs.places(folder, report.findings) == expected, "jaxlint's findings"
    revealed = {
        (programs.relative(folder, path), row): "; ".join(sorted({text for text, _ in values}))
        for (path, row), values in inferred.items()
    }
    expected = {(name, row): text for name, row, text in program.marks(REVEALED)}
    assert revealed == expected, "jaxlint's values"

    for package in program.needs:
        pytest.importorskip(package)
    with reveal.observing(inferred) as unforeseen:
        exceptions = programs.exceptions(folder, "".join(program.caller))
    _check_exceptions(program, folder, report.findings, set(exceptions))
    assert unforeseen == {place: [] for place in inferred}, "JAX's values"


def _check_exceptions(program, folder, findings, raised):
    foretold = {programs.places(folder, [finding])[0]: finding.raises for finding in findings}
    expected, later = set(), set()
    for name, row, severity, code, remark in program.marks(FINDING):
        exception = foretold[name, row, severity, code]
        match remark.split():
            case [] if severity == "warning":
                pass
            case [] | ["raises"]:
                expected.add((exception, name, row))
            case ["raises", "later"]:
                later.add(exception)
            case ["raises", other]:
                expected.add((other, name, row))
            case _:
                assert remark == "masked", "no such remark"
                assert raised, "nothing masks the error"
    assert expected - raised == set(), "JAX does not raise these"
    unexpected = {entry for entry in raised - expected if entry[0] not in later}
    assert unexpected == set(), "JAX raises these too"
    assert later <= {entry[0] for entry in raised - expected}, "JAX does not raise these later"
