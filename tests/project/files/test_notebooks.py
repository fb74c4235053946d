"""Notebooks: masking, places, edits, and the whole command on them."""

import json
import sys

import pytest
from support.samples import FLAG_CELLS, notebook

from jaxlint.diagnostics import Edit, Span
from jaxlint.project.files.magics import mask
from jaxlint.project.files.reading import SourceError
from jaxlint.project.files.source import Source

FORMS = {
    "jupyter": lambda cells: notebook(*cells).encode(),
    "crlf": lambda cells: notebook(*cells).replace("\n", "\r\n").encode(),
    "crlf in cells": lambda cells: notebook(*(c.replace("\n", "\r\n") for c in cells)).encode(),
    "bom": lambda cells: notebook(*cells).encode("utf-8-sig"),
    "utf-16": lambda cells: notebook(*cells).encode("utf-16"),
    "tabs, escaped": lambda cells: notebook(*cells, indent="\t", ensure_ascii=True).encode(),
    "one line": lambda cells: notebook(*cells, indent=None, separators=(",", ":")).encode(),
    "string sources": lambda cells: json.dumps(
        {"cells": [{"source": cell, "cell_type": "code"} for cell in cells]}
    ).encode(),
}


@pytest.mark.parametrize(
    ("cell", "masked"),
    [
        ("%load_ext autoreload\nx = 1", "pass\nx = 1"),
        ("!echo it's (\nx = 1", "pass\nx = 1"),
        ("!pip install a \\\n  b\nx = 1", "pass\n\nx = 1"),
        ("for f in fs:\n    !rm {f}", "for f in fs:\n    pass"),
        ("files = !ls", 'files = eval("[]")'),
        ("t = %timeit -o f(x)", 't = eval("[]")'),
        ("y = %time f(x)", "y =       f(x)"),
        ("%timeit -n 10 -r3 f(x)", "pass;             f(x)"),
        ("%time y = f(x)", "pass; y = f(x)"),
        ("%time for i in x: f(i)", "pass"),
        ("jax.jit?\n??jax.jit", "pass\npass"),
        ("pip install -q jax[cpu]", "pass"),
        ("%%time\nf(x)\n!ls", "\nf(x)\npass"),
        ("%%bash\nls -l\nexit 1", "\n\n"),
    ],
)
def test_magics_are_masked_in_place(cell, masked):
    assert mask(cell) == masked


@pytest.mark.parametrize(
    "cell",
    [
        "a = (b\n% c\n!= d)",
        "a = b \\\n% c",
        'text = """\n%time\n!ls\n"""',
        "time = 3\nrun (x)\nls -x",
        "a %= 2\nb = a != 1  # why?",
    ],
)
def test_python_that_looks_like_a_magic_is_kept(cell):
    assert mask(cell) == cell


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_place_and_keeps_all_but_the_edit(form):
    cells = ["# Title", "!ls\nimport a", "  b = 'é'; c = old\n  d = 1"]
    source = Source("/n.ipynb", form(cells))
    span = source.span(source.tree.body[-1].body[1].value)
    assert span == Span("/n.ipynb", 1, 16, 1, 19, 3)
    assert source.lines[source.text_row(2, 3) - 1] == source.line(2, 3) == "  d = 1"
    edits = [Edit(span, "new"), Edit(Span("/n.ipynb", 3, 1, 3, 1, 2), "import z\n")]
    wanted = [cells[0], cells[1] + "\nimport z", cells[2].replace("old", "new")]
    assert source.edited(edits) == form(wanted)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ('{"cells": [', "not valid JSON"),
        ('{\n<<<<<<< HEAD\n"cells": []}', "merge conflict"),
        ("[]", "no list of `cells`"),
        ('{"worksheets": []}', "format 3"),
        ('{"cells": [3]}', "cell 1 has no `cell_type`"),
        ('{"cells": [{"cell_type": "Code", "source": ""}]}', "'Code'; expected code"),
        ('{"cells": [{"cell_type": "code", "source": [1]}]}', "`source` of cell 1"),
        ("[" * 100_000, "too deep"),
        (b'{"cells": "\xe9"}', "save the notebook as UTF-8"),
    ],
    ids=range(10),
)
def test_a_bad_notebook_names_the_cause(content, cause):
    with pytest.raises(SourceError, match=cause):
        Source("/n.ipynb", content)


def test_a_syntax_error_is_placed_in_its_own_cell():
    with pytest.raises(SourceError) as caught:
        Source("/n.ipynb", notebook("# Title", "a = 1\nfor i in a:", "b = 2"))
    assert (caught.value.span.cell, caught.value.span.row) == (2, 2)


def test_another_kernels_notebook_has_no_code():
    document = json.loads(notebook("x <- c(1, 2) %in% y"))
    document["metadata"] = {"kernelspec": {"language": "R"}}
    assert Source("/n.ipynb", json.dumps(document)).tree.body == []


def test_a_notebook_is_linted_fixed_and_verified(folder):
    folder.write({"n.ipynb": notebook(*FLAG_CELLS)})
    (finding,) = folder.report("json")
    assert (finding["code"], finding["cell"]) == ("JAX201", 3)
    assert finding["location"] == {"row": 3, "column": 8}
    assert "n.ipynb:cell 3:3:8: error JAX201" in folder.jaxlint().out

    verify = ["--verify", "--python", sys.executable, "--verify-report", "verified.json"]
    done = folder.jaxlint("--fix", *verify)
    assert done.returncode == 0, done.out + done.err
    (result,) = json.loads((folder / "verified.json").read_text("utf-8"))
    assert (result["function"], result["status"]) == ("scale", "compiled")
    fixed = (folder / "n.ipynb").read_text("utf-8")
    cells = ["".join(cell["source"]) for cell in json.loads(fixed)["cells"]]
    assert "static_argnames" in cells[2]
    assert fixed == notebook(*cells)
