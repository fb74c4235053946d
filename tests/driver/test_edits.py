"""After an edit, what it can reach is analysed again, and no more."""

import ast
import random
from pathlib import Path

import pytest
from support.programs import PRELUDE, lint, write

from jaxlint.config import Settings
from jaxlint.driver import analysis, flows, jobs, methods
from jaxlint.driver.linter import Linter
from jaxlint.driver.schedule import Schedule
from jaxlint.models.tracing import pytrees

LIBRARY = '''
SCALE = 2
TABLE = {}

def enter(function):
    TABLE["f"] = function

def scaled(x):
    return x * SCALE

def idle(x):
    return x

def solve(x):
    return jax.vmap(scaled)(x)

class Shape:
    def area(self, x):
        """The area."""
        return jnp.sum(x)

    def edge(self, x):
        return jnp.abs(x)

def text(x):
    return """a
b""" == x
'''
PROJECT = {
    "pyproject.toml": "",
    "library.py": LIBRARY,
    "area.py": "from library import Shape\njax.jit(Shape().area)(jnp.ones(2))\n",
    "edge.py": "from library import Shape\njax.jit(Shape().edge)(jnp.ones(2))\n",
    "scale.py": "import library\njax.jit(library.scaled)(1.0)\n",
    "table.py": "import library\njax.jit(lambda x: library.TABLE['f'](x))(1.0)\n",
    "word.py": "import library\nlibrary.text('a')\n",
    "waiting.py": "import library\ndef run(x):\n    return library.later(x)\n",
}
END = '""" == x\n'
# What is replaced in the library, by what, and the modules that are then analysed.
EDITS = {
    "a comment in a body": (
        "        return jnp.sum",
        "\n        # So.\n        return jnp.sum",
        "",
    ),
    "a docstring": ("The area.", "The area.\n\n        Of all.\n        ", ""),
    "a blank line in a string": ("a\nb", "a\n\nb", "word"),
    "a method": ("jnp.sum(x)", "float(x[0])", "area"),
    "a method that grows": ("return jnp.sum(x)", "y = x\n        return y", "area"),
    "a signature": ("edge(self, x)", "edge(self, x, y=1)", "area edge library"),
    "a function that a root runs": ("x * SCALE", "x * x", "library scale"),
    "a function that nothing runs": ("    return x\n", "    return -x\n", ""),
    "a new root": ("    return x\n", "    return jax.jit(lambda y: int(y))(x)\n", "library"),
    "a removed name": ("    return x\n", "    return jax.tree_map(abs, x)\n", "library"),
    "a dropped update": ("    return x\n", "    x.at[0].set(1)\n    return x\n", "library"),
    "a reused key": (
        "    return x\n",
        "    return jax.random.normal(x) + jax.random.normal(x)\n",
        "library",
    ),
    "a constant": ("SCALE = 2", "SCALE = 3", "library scale"),
    "a new constant": (END, END + "OTHER = 1\n", ""),
    "a new import": (END, END + "import os\n", "library"),
    "a new function": (END, END + "def spare(x):\n    return x\n", ""),
    "one that can be run": (END, END + "def spare():\n    jnp.ones(2)[0] = 1\n", "library"),
    "one that is waited for": (
        END,
        END + "def later(x):\n    return jax.jit(lambda y: int(y))(x)\n",
        "library waiting",
    ),
    "a new subclass": (END, END + "class Disc(Shape):\n    pass\n", "library"),
    "a syntax error": (END, END + "def (", "area edge library scale table waiting word"),
}


def project(folder, **changes):
    files = PROJECT | {f"{name}.py": text for name, text in changes.items()}
    write(folder, {name: PRELUDE * name.endswith(".py") + text for name, text in files.items()})


def edited(text, name):
    old, new, _ = EDITS[name]
    return text.replace(old, new, 1)


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_concerns_only_what_used_it(tmp_path, store, analysed, name):
    project(tmp_path)
    lint(tmp_path, cache=True)
    assert EDITS[name][0] in LIBRARY
    project(tmp_path, library=edited(LIBRARY, name))
    analysed.clear()
    report = lint(tmp_path, cache=True)
    again = {Path(path).stem for path in analysed}
    assert again == set(EDITS[name][2].split())
    assert report == lint(tmp_path)


@pytest.mark.parametrize("seed", range(4))
def test_edits_upon_edits_give_what_a_fresh_run_does(tmp_path, store, seed):
    draw, versions = random.Random(seed), [LIBRARY]
    project(tmp_path)
    editor = Linter(Settings(str(tmp_path), jax_version=(0, 10, 2)))
    for _ in range(25):
        versions.append(edited(draw.choice(versions[-3:]), draw.choice(list(EDITS)[:-1])))
        project(tmp_path, library=versions[-1])
        named = draw.choice([None, ["library.py"], ["area.py"]])
        assert lint(tmp_path, cache=True, named=named) == lint(tmp_path, named=named)
        editor.update(str(tmp_path / "library.py"), None)
        assert editor.lint(editor.project.files()) == lint(tmp_path)


def test_a_registration_elsewhere_concerns_the_users_of_its_table(tmp_path, store, analysed):
    filler = "import library\n@library.enter\ndef f(x):\n    return float(x)\n"
    table, found = "import middle\n" + PROJECT["table.py"], []
    for filler_text, middle in [("", "import filler"), (filler, "import filler"), (filler, "")]:
        analysed.clear()
        project(tmp_path, filler=filler_text, middle=middle, table=table)
        report = lint(tmp_path, cache=True)
        assert ("area.py" in analysed) == (not found)
        assert report == lint(tmp_path)
        found.append(bool(report.findings))
    assert found == [False, True, False]


def test_a_re_export_is_followed_afresh_when_it_changes(tmp_path, store):
    user = "from middle import pick\ndef f(key):\n    return pick(key) + pick(key)\n"
    user += "def g():\n    key = jax.random.key(0)\n    return pick(key) + pick(key)\n"
    ends = "def draw(key):\n    return jax.random.normal(key)\ndef still(key):\n    return 0\n"
    found = []
    for name in ("still", "draw", "still"):
        inner = f"from ends import {name} as chosen\n"
        project(
            tmp_path, user=user, middle="from inner import chosen as pick\n", inner=inner, ends=ends
        )
        report = lint(tmp_path, cache=True)
        assert report == lint(tmp_path)
        found.append(bool(report.findings))
    assert found == [False, True, False]


def test_a_body_that_was_only_looked_into_counts_too(tmp_path, store):
    user = "from library import idle\n@jax.jit\ndef f(x, g):\n    return x if True else idle(g)\n"
    found = []
    for library in (LIBRARY, LIBRARY.replace("    return x\n", "    return x(1)\n", 1)):
        project(tmp_path, library=library, user=user)
        report = lint(tmp_path, cache=True)
        assert report == lint(tmp_path)
        found.append([finding.code for finding in report.findings])
    assert found == [[], ["JAX403"]]


def test_a_small_edit_leaves_the_schedule_as_it_was(tmp_path, store, monkeypatch):
    project(tmp_path)
    lint(tmp_path, cache=True)
    made, make = [], Schedule._job
    monkeypatch.setattr(Schedule, "_job", lambda *args: made.append(args[1]) or make(*args))
    for name, is_small in [("a method", True), ("a new function", True), ("a new root", False)]:
        library = (tmp_path / "library.py").read_text().removeprefix(PRELUDE)
        project(tmp_path, library=edited(library, name))
        lint(tmp_path, cache=True)
        assert (made == []) == is_small


def test_of_the_methods_that_may_be_reached_only_the_edited_is_run(tmp_path, store, monkeypatch):
    kinds = "".join(
        f"class K{n}:\n    def pull(self, x):\n        return jnp.sin(x + {n})\n" for n in range(3)
    )
    user = "jax.jit(lambda x: opaque().pull(x))(1.0)\n"
    project(tmp_path, kinds=kinds, user=user)
    lint(tmp_path, cache=True)
    run, analyse = [], methods.Methods.analyse
    with monkeypatch.context() as patch:
        patch.setattr(methods.Methods, "analyse", lambda *a: run.append(a[1].cls) or analyse(*a))
        project(tmp_path, kinds=kinds.replace("x + 1)", "\n float(x))"), user=user)
        report = lint(tmp_path, cache=True)
    assert [cls.name for cls in run] == ["K1"]
    assert report.findings and report == lint(tmp_path)


def test_whoever_looks_into_a_body_logs_that(tmp_path, monkeypatch):
    """Or else the result would outlive an edit to it. `Function.code` does the logging."""
    read, is_watching = set(), [False]

    def body(node):
        if is_watching[0] and hasattr(node, "logged_as"):
            read.add(node.logged_as)
        return vars(node)["body"]

    def unwatched(owner, name):
        action = getattr(owner, name)

        def call(*args):
            was, is_watching[0] = is_watching[0], False
            result = action(*args)
            is_watching[0] = was
            return result

        monkeypatch.setattr(owner, name, call)

    slot = property(body, lambda node, value: vars(node).update(body=value))
    monkeypatch.setattr(ast.FunctionDef, "body", slot, raising=False)
    # The first two are made again after any edit; the layout provides for the third.
    unwatched(analysis, "find_removed")
    unwatched(flows.Flows, "events")
    unwatched(pytrees, "_registers_itself")
    unwatched(analysis.Analysis, "result")
    count = 0
    for program in sorted(Path(__file__).parents[2].glob("evaluation/programs/*/*/*/case.py")):
        path = str(tmp_path / "main.py")
        state = Linter(Settings(str(tmp_path)), overlays={path: program.read_bytes()})._state
        job = state.job(path, ())
        for outer in state.index.graph.project.source(path).tree.body:
            is_class = isinstance(outer, ast.ClassDef)
            for node in outer.body if is_class else [outer]:
                owner = f"{outer.name}." if is_class else ""
                node.logged_as = f"{owner}{getattr(node, 'name', '')}()", f"{owner}*()", f"*{path}"
        read.clear()
        is_watching[0] = True
        names = set(jobs.run_job(state.analyser, job).names)
        is_watching[0] = False
        assert [one for one in read if names.isdisjoint(one)] == [], program
        count += len(read)
    assert count > 500
