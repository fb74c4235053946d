"""Lints programs, and runs them under real JAX."""

import runpy
import sys
import traceback
from pathlib import Path

from jaxlint.config import Settings
from jaxlint.driver.linter import Linter

# Every program gets these, on the one line so that its own rows are easy to count.
PRELUDE = "import functools, math, jax, jax.numpy as jnp, numpy as np; from jax import lax\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def lint(folder, *, cache=False, named=None, **settings):
    linter = Linter(Settings(str(folder), jax_version=(0, 10, 2), **settings), cache=cache)
    report = linter.lint(
        [str(folder / name) for name in named] if named else linter.project.files()
    )
    assert report.failures == []
    return report


def places(folder, findings):
    return sorted(
        (Path(f.filename).relative_to(folder).as_posix(), f.location.row, f.severity, f.code)
        for f in findings
    )


def raised(folder, script="main.py"):
    """The exception's name and its innermost place in the program, or None if it runs."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        runpy.run_path(str(folder / script), run_name="__main__")
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if str(folder) in f.filename]
        name = Path(frames[-1].filename).relative_to(folder).as_posix()
        return type(error).__name__, name, frames[-1].lineno
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - before:
            if str(folder) in str(getattr(sys.modules[name], "__file__", "")):
                del sys.modules[name]
    return None
