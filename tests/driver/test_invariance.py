"""Renaming, commenting, or adding an unrelated call or caller never changes a finding."""

import ast
import random
from pathlib import Path

import pytest
from support.programs import lint, relative, write

PROGRAMS = Path(__file__).parents[2] / "evaluation" / "programs"
CASES = sorted(
    case.parent for group in ("corpus", "reach") for case in (PROGRAMS / group).glob("*/*/case.py")
)
# Words that might be taken for a transform, a switch or an entry point.
WORDS = [
    "color_jitter",
    "xjit",
    "use_numpy",
    "is_tracer",
    "debug",
    "concrete",
    "grad_free",
    "main2",
]
COMMENTS = ["jax.jit", "vmap(f)", "Static", "new_ref", "register_pytree_node", "disable_jit()"]


def rename(tree, draw):
    """Give new names to what is imported from JAX and to local variables."""
    taken = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    fresh = (f"{draw.choice(WORDS)}{n}" for n in range(len(taken) * 9))
    for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
        inner = list(ast.walk(function))
        names = [node for node in inner if isinstance(node, ast.Name)]
        if not any(isinstance(node, (ast.ClassDef, ast.Global, ast.Nonlocal)) for node in inner):
            stored = {node.id for node in names if isinstance(node.ctx, ast.Store)}
            fixed = {getattr(node, "arg", None) or getattr(node, "name", None) for node in inner}
            outer = {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and n not in names}
            new = {name: next(fresh) for name in sorted(stored - fixed - outer)}
            for node in names:
                node.id = new.get(node.id, node.id)
    for statement in tree.body:
        for alias in statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else ():
            source = getattr(statement, "module", None) or alias.name
            if source.startswith("jax") and (alias.asname or "." not in alias.name):
                old, alias.asname = alias.asname or alias.name, next(fresh)
                for node in ast.walk(tree):
                    if isinstance(node, ast.Name) and node.id == old:
                        node.id = alias.asname


def add_calls(tree, draw):
    """Log at the start of each function, and call a helper that nothing else uses."""
    calls = "import logging as log_; log_.info('a'); log_.info('b'); log_.info('c'); idle_(1)"
    for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
        if draw.random() < 0.7:
            function.body[:0] = ast.parse(calls).body
    first = next(n for n, s in enumerate(tree.body) if getattr(s, "module", "") != "__future__")
    tree.body[first:first] = ast.parse("def idle_(n):\n    return n + 1").body


def comment(text, draw):
    return "\n".join(f"{line}  # {draw.choice(COMMENTS)}" for line in text.split("\n"))


def findings(folder):
    """Each finding, with the function that it is in."""
    found = []
    for finding in lint(folder).findings:
        nodes = ast.walk(ast.parse(Path(finding.filename).read_text("utf-8")))
        around = [
            node.name
            for node in nodes
            if isinstance(node, ast.FunctionDef)
            and node.lineno <= finding.location.row <= node.end_lineno
        ]
        found.append((relative(folder, finding.filename), around, finding.severity, finding.code))
    return sorted(found)


@pytest.mark.parametrize("seed", range(len(CASES)))
def test_an_edit_that_means_nothing_changes_no_finding(tmp_path, seed):
    draw, case = random.Random(seed), CASES[seed]
    files = {relative(case, path): path.read_text("utf-8") for path in case.rglob("*.py")}
    write(tmp_path, files)
    before = findings(tmp_path)
    for name, text in files.items():
        tree = ast.parse(text)
        if tree.body:
            for edit in draw.sample([rename, add_calls], draw.randint(1, 2)):
                edit(tree, draw)
        files[name] = comment(ast.unparse(tree), draw)
    files["unrelated.py"] = "import case, jax\n\njax.jit(lambda x: x + 1)(1.0)\nprint(case)\n"
    write(tmp_path, files)
    assert findings(tmp_path) == before, case.name
