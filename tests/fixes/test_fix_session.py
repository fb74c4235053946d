"""The fix loop over whole projects, and the form of the text that it leaves."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from fix_harness import PRELUDE, fix, fixed, lay_out

from jaxlint.config import Settings
from jaxlint.driver.linter import Linter
from jaxlint.rewrite import session
from jaxlint.rewrite.edits import edits_for

BEFORE = """import jax
import numpy as np
@jax.jit
def größe(x, n):
    é = "é"; return np.sin(x)[:n]
größe(np.ones(3, np.float32), 2)
"""
AFTER = """from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
@partial(jax.jit, static_argnames="n")
def größe(x, n):
    é = "é"; return jnp.sin(x)[:n]
größe(np.ones(3, np.float32), 2)
"""
FORMS = {
    "plain": lambda text: text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "coding line": lambda text: f"#!/bin/python\n# coding: latin-1\n{text}".encode("latin-1"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feed": lambda text: text.replace("\n@", "\n\f\n@").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_keeps_its_form(form: str, tmp_path: Path) -> None:
    [path] = lay_out(tmp_path, {"program.py": FORMS[form](BEFORE)})
    fix(tmp_path, [path])
    assert Path(path).read_bytes() == FORMS[form](AFTER)


def test_a_notebook_keeps_all_but_its_code(tmp_path: Path) -> None:
    def notebook(text: str) -> str:
        imports, _, rest = text.partition("\n@")
        cells = [
            {"cell_type": "code", "outputs": [{"text": "0.10"}], "source": code.splitlines(True)}
            for code in (imports, f"%matplotlib inline\n@{rest}")
        ]
        return json.dumps(
            {"cells": cells, "metadata": {}, "nbformat": 4}, indent=1, ensure_ascii=False
        )

    [path] = lay_out(tmp_path, {"study.ipynb": notebook(BEFORE)})
    fix(tmp_path, [path])
    assert Path(path).read_text() == notebook(AFTER)


def test_the_edits_of_each_finding_stand_alone(tmp_path: Path) -> None:
    paths = lay_out(tmp_path, {"program.py": BEFORE})
    linter = Linter(Settings(str(tmp_path)))
    findings = linter.lint(paths).findings
    assert len(findings) == 2
    for finding in findings:
        content = linter.project.source(paths[0]).edited(edits_for(finding.fix, linter.project))
        [left] = Linter(linter.settings, overlays={paths[0]: content}).lint(paths).findings
        assert left.code != finding.code


PROJECT = {
    "helpers.py": "import jax.numpy as jnp\ndef ramp(x, n):\n    return x * jnp.arange(n)\n",
    "compiled.py": "import jax\nimport helpers\nfast = jax.jit(helpers.ramp)\n",
    "train.py": "from compiled import fast\nfast(1.0, 3)\n",
}


def test_the_fix_lands_in_another_module(tmp_path: Path) -> None:
    helpers, compiled, _ = lay_out(tmp_path, PROJECT)
    outcome = fix(tmp_path, [helpers])
    assert list(outcome.changes) == [compiled]
    assert 'jax.jit(helpers.ramp, static_argnames="n")' in Path(compiled).read_text()


def test_a_caller_in_a_file_that_was_not_named_counts(tmp_path: Path) -> None:
    other = "import jax.numpy as jnp\nimport compiled\ncompiled.fast(1.0, jnp.array(3))\n"
    paths = lay_out(tmp_path, {**PROJECT, "other.py": other})
    assert fix(tmp_path, paths[:3], unsafe=True).changes == {}


def test_a_vetoed_fix_leaves_the_others(tmp_path: Path) -> None:
    paths = lay_out(tmp_path, {"program.py": BEFORE})
    linter = Linter(Settings(str(tmp_path)))
    outcome = session.fix(linter, paths, unsafe=False, skip=lambda f: f.code == "JAX101")
    assert [f.code for f in outcome.applied] == ["JAX304"]
    assert [f.code for f in outcome.report.findings] == ["JAX101"]
    assert Path(paths[0]).read_text() == BEFORE


def test_a_fix_that_brings_an_error_is_withdrawn_alone(tmp_path: Path) -> None:
    program = f"""{PRELUDE}
class Box: ...
@jax.jit
def f(x):
    box = Box()
    box.size = int(x[0])
    return jnp.ones(box.size) * np.sin(x[1])
f(jnp.ones(2))
"""
    assert fixed(tmp_path, program, unsafe=True) == program.replace("np.sin", "jnp.sin").replace(
        "import numpy as np\n", ""
    )


def test_an_unsafe_fix_names_the_line_that_sees_the_padding(tmp_path: Path) -> None:
    program = (
        "import jax\n@jax.jit\ndef f(x):\n    (i,) = x.nonzero()\n    return jax.numpy.diff(i)\n"
    )
    paths = lay_out(tmp_path, {"program.py": program})
    [finding] = Linter(Settings(str(tmp_path))).lint(paths).findings
    assert finding.fix.applicability == "unsafe"
    assert "`i` on line 5" in finding.fix.message


def test_planning_loads_neither_libcst_nor_jax(tmp_path: Path) -> None:
    [path] = lay_out(tmp_path, {"program.py": BEFORE})
    script = f"""import sys, jaxlint
assert all(finding.fix for finding in jaxlint.lint([{path!r}]))
print(sorted({{"libcst", "jax"}} & set(sys.modules)))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_an_excluded_file_is_not_edited(tmp_path: Path) -> None:
    helpers, _, train = lay_out(tmp_path, PROJECT)
    outcome = fix(tmp_path, [helpers, train], exclude=("compiled.py",))
    assert (outcome.changes, len(outcome.report.findings)) == ({}, 1)


def test_a_lazy_import_of_jax_stays_lazy(tmp_path: Path) -> None:
    program = (
        "import numpy as np\ndef main():\n    import jax\n"
        "    return jax.jit(lambda x: np.exp(x))(np.ones(2, np.float32))\n"
    )
    assert fixed(tmp_path, program) == program.replace("np.exp", "jax.numpy.exp")


def test_a_fix_that_never_clears_its_fault_is_withdrawn(tmp_path: Path, monkeypatch) -> None:
    from jaxlint.fixes.codemods.silent import split_key

    monkeypatch.setattr(split_key, "_is_one_variable", lambda first, second: True)
    monkeypatch.setattr(session, "MAX_ROUNDS", 5)
    path = tmp_path / "main.py"
    path.write_text(
        "import jax\ndef noise(key):\n    same = key\n    x = jax.random.normal(key)\n"
        "    return x + jax.random.uniform(same)\n"
    )
    linter = Linter(Settings(str(tmp_path)))
    assert linter.lint([str(path)]).findings[0].fix
    outcome = session.fix(linter, [str(path)], unsafe=True)
    assert (outcome.changes, [f.fix for f in outcome.report.findings]) == ({}, [None])
