"""Runs what the README and the page on extending show, and follows the manual's links."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support.folder import posix
from support.programs import lint, write

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@posix
def test_the_readme_session(tmp_path):
    write(tmp_path, {"model.py": blocks("README.md", "python")[0]})
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    steps = blocks("README.md", "console")[0].split("$ ")[1:]
    for step in steps:
        command, _, shown = step.partition("\n")
        options = {"cwd": tmp_path, "env": {**os.environ, "PATH": path}, "text": True}
        assert shown in subprocess.run(command, shell=True, capture_output=True, **options).stdout
    assert steps
    assert lint(tmp_path).findings == []


def test_the_example_model_is_one_file(folder, tmp_path):
    model, program = blocks("docs/extending.md", "python")
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "jaxlint", copy / "jaxlint")
    env = {"PYTHONPATH": str(copy)}
    assert folder.write({"main.py": program}).found(env=env) == []
    write(copy, {"jaxlint/models/ecosystem/stepper.py": model})
    assert folder.found(env=env) == ["main.py:5:35 JAX103"]


def test_every_link_leads_to_a_file():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
