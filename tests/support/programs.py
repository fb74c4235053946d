"""Lints programs, and runs them under real JAX."""

import ast
import os
import sys
import traceback
import types
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from jaxlint.config import Settings
from jaxlint.driver.linter import Linter

# Every program gets these, on the one line so that its own rows are easy to count.
PRELUDE = "import functools, math, jax, jax.numpy as jnp, numpy as np; from jax import lax\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def lint(folder, *, cache=False, named=None, **settings):
    linter = Linter(Settings(str(folder), jax_version=(0, 10, 2), **settings), cache=cache)
    report = linter.lint(
        [str(folder / name) for name in named] if named else linter.project.files()
    )
    assert report.failures == []
    return report


def relative(folder, path):
    return Path(path).relative_to(folder).as_posix()


def places(folder, findings):
    return sorted(
        (relative(folder, f.filename), f.location.row, f.severity, f.code) for f in findings
    )


def exceptions(folder, afterwards=""):
    """Run `main.py` and then some more code, going on after a top-level statement that raises.

    Gives each exception's name, with the file and the row of its innermost place in the program.
    """
    main, found = folder / "main.py", []
    scripts = {str(main): main.read_text("utf-8"), "<caller>": afterwards}
    with _as_main(folder) as namespace:
        for path, text in scripts.items():
            for statement in ast.parse(text).body:
                try:
                    exec(compile(ast.Module([statement], []), path, "exec"), namespace)
                except Exception as error:
                    found.append((type(error).__name__, *_innermost(folder, error)))
    return found


def raised(folder):
    """The program's first exception, or None if it runs."""
    return next(iter(exceptions(folder)), None)


def _innermost(folder, error):
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(folder)]
    if not ours:
        raise error
    # pytest shows this when the test fails.
    print(f"{ours[-1].line}\n    {type(error).__name__}: {error!s:.300}")
    return relative(folder, ours[-1].filename), ours[-1].lineno


@contextmanager
def _as_main(folder):
    """The globals of a fresh `__main__`. The program's modules and settings end with the block."""
    import jax

    module, real, before = types.ModuleType("__main__"), sys.modules["__main__"], set(sys.modules)
    module.__file__ = str(folder / "main.py")
    sys.modules["__main__"] = module
    try:
        with mock.patch.dict(os.environ), mock.patch("sys.path", [str(folder), *sys.path]):
            yield vars(module)
    finally:
        sys.modules["__main__"] = real
        jax.config.update("jax_disable_jit", False)
        for name in set(sys.modules) - before:
            spec = getattr(sys.modules[name], "__spec__", None)
            if spec and (
                Path(spec.origin or "").is_relative_to(folder) or (folder / name).is_dir()
            ):
                del sys.modules[name]
