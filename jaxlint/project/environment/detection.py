"""The project's Python environment and its JAX, told from files alone: nothing here is run."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain

from jaxlint.config import Settings, Version
from jaxlint.diagnostics import JaxlintError
from jaxlint.project.environment import manifests
from jaxlint.project.files.reading import listing

_ENVIRONMENTS = (".venv", "venv", "env", ".env", os.path.join(".pixi", "envs", "default"))
_INTERPRETERS = (os.path.join("bin", "python"), os.path.join("Scripts", "python.exe"), "python.exe")
_VERSION = r"([0-9]{1,4})\.([0-9]{1,4})\.([0-9]{1,4})"


def jax_version(settings: Settings) -> Version | None:
    """The setting; else the JAX that the project has, or one that its requirements admit."""
    if own := settings.jax_version or _chosen(settings.root):
        return own
    from jaxlint.project.environment.requirements import Requirements

    requirements = Requirements(settings.root)
    fitting = (v for v in _nearby(settings.root) if v and requirements.admit(v))
    return _first(fitting) or requirements.newest()


def grounds(settings: Settings) -> object:
    """All that `jax_version` follows from, which is sooner read than weighed."""
    root = settings.root
    return settings.jax_version or _chosen(root) or [*manifests.passages(root), *_nearby(root)]


def _nearby(root: str) -> Iterator[Version | None]:
    return chain(
        map(_chosen, _workspaces(root)),
        map(_installed, _active_environments()),
        map(_jax_in, sys.path),
    )


def importable() -> Version | None:
    """The JAX that this interpreter would import."""
    return _first(map(_jax_in, sys.path))


def find_python(settings: Settings, explicit: str | None) -> str:
    """The interpreter to verify with: the one named, else the active or the project's own."""
    import shutil

    if explicit is not None:
        named = os.path.expanduser(explicit)
        found = _interpreter(named) or shutil.which(named)
        if not found:
            raise JaxlintError(f"--python: `{explicit}` is not an interpreter or an environment")
        # Not resolved: the link is what makes it a virtual environment's interpreter.
        return os.path.abspath(found)
    environments = [*_active_environments(), *_own_environments(settings.root)]
    for environment in sorted(environments, key=lambda folder: _installed(folder) is None):
        if python := _interpreter(environment):
            return python
    if importable():
        return sys.executable
    return shutil.which("python") or shutil.which("python3") or sys.executable


def _first(versions: Iterable[Version | None]) -> Version | None:
    return next(filter(None, versions), None)


def _active_environments() -> list[str]:
    named = (os.environ.get("VIRTUAL_ENV"), os.environ.get("CONDA_PREFIX"))
    return [os.path.abspath(folder) for folder in named if folder]


def _own_environments(root: str) -> list[str]:
    folders = (os.path.join(root, name) for name in _ENVIRONMENTS)
    return [folder for folder in folders if os.path.isdir(folder)]


def _interpreter(environment: str) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(environment, n) for n in _INTERPRETERS)), None)


def _site_packages(environment: str) -> Iterator[str]:
    for name in sorted(listing(os.path.join(environment, "lib"))):
        if name.startswith("python"):
            yield os.path.join(environment, "lib", name, "site-packages")
    yield os.path.join(environment, "Lib", "site-packages")


def _installed(environment: str) -> Version | None:
    return _first(map(_jax_in, _site_packages(environment)))


def _jax_in(folder: str) -> Version | None:
    for name in listing(folder):
        if name.startswith("jax-") and (found := re.match(rf"jax-{_VERSION}.*-info$", name)):
            return tuple(map(int, found.groups()))
    return None


def _chosen(root: str) -> Version | None:
    """The JAX that a project has installed, or else locked."""
    locks = (os.path.join(root, name) for name in manifests.LOCKS)
    return _first(chain(map(_installed, _own_environments(root)), map(manifests.locked, locks)))


def _workspaces(root: str) -> Iterator[str]:
    """The folders above a project, within its repository, that resolve its requirements."""
    folder = root
    while not os.path.exists(os.path.join(folder, ".git")) and os.path.dirname(folder) != folder:
        folder = os.path.dirname(folder)
        if manifests.is_workspace_of(folder, root):
            yield folder
