"""Injects the worker, through `sitecustomize`, into every Python process that is started."""

from __future__ import annotations

import os
from pathlib import Path

from jaxlint.verify.worker import protocol
from jaxlint.verify.worker.protocol import PACKAGE

WORKER = os.path.dirname(protocol.__file__)
# Python runs this at start-up, in every process of the command. It then makes way for any
# `sitecustomize` of the user's own.
_SITECUSTOMIZE = """\
import importlib.machinery, importlib.util, os, sys
if sys.version_info >= (3, 10) and os.path.exists(os.environ.get({job!r}, "")):
    spec = importlib.util.spec_from_file_location({package!r}, {init!r})
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module(spec.name + ".boot").install()
rest = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
spec = importlib.machinery.PathFinder.find_spec("sitecustomize", rest)
if spec:
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
"""
_PYTEST_PLUGIN = f"{PACKAGE}_pytest"
_PYTEST_SCRIPT = f"""\
import sys
if {PACKAGE!r} in sys.modules:
    from {PACKAGE}.pytest_plugin import *
"""
DRIVE = f"import sys; del sys.path[0]; from {PACKAGE}.drive import main; main()"


def prepare(scratch: str) -> str:
    """Write the start-up scripts, and return their folder."""
    boot = Path(scratch, "boot")
    boot.mkdir()
    init = os.path.join(WORKER, "__init__.py")
    script = _SITECUSTOMIZE.format(job=protocol.JOB, package=PACKAGE, init=init)
    (boot / "sitecustomize.py").write_text(script, encoding="utf-8")
    (boot / f"{_PYTEST_PLUGIN}.py").write_text(_PYTEST_SCRIPT, encoding="utf-8")
    return str(boot)


def environment(boot: str, python: str, job: str) -> dict[str, str]:
    """The variables under which a process loads the worker, and finds the file of its job."""
    env = dict(os.environ)
    env.pop("JAX_DISABLE_JIT", None)
    env[protocol.JOB] = job
    for name, first, separator in (
        ("PYTHONPATH", boot, os.pathsep),
        ("PATH", os.path.dirname(python), os.pathsep),
        ("PYTEST_PLUGINS", _PYTEST_PLUGIN, ","),
    ):
        env[name] = separator.join(filter(None, [first, env.get(name)]))
    env["MPLBACKEND"] = "agg"
    env.setdefault("PYTHONHASHSEED", "0")
    env.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return env
