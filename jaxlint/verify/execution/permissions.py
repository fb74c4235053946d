"""The two sandbox policies: for code that jaxlint picks by itself, and for a `--run` command."""

from __future__ import annotations

import contextlib
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence

from jaxlint.verify.worker.access import Policy, beneath
from jaxlint.verify.worker.protocol import Denial

# Variables that name a cache of downloads or of compiled code.
CACHE_VARIABLES = (
    *("XDG_CACHE_HOME", "JAX_COMPILATION_CACHE_DIR", "CUDA_CACHE_PATH", "TRITON_CACHE_DIR"),
    *("HF_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE", "TRANSFORMERS_CACHE", "TFDS_DATA_DIR"),
    *("TORCH_HOME", "KERAS_HOME", "KAGGLEHUB_CACHE", "SCIKIT_LEARN_DATA", "MPLCONFIGDIR"),
    *("PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR", "PIXI_CACHE_DIR", "NUMBA_CACHE_DIR"),
)
# Where they are by default, within the home folder.
_CACHES = (
    *(".cache", "Library/Caches", ".nv/ComputeCache", ".triton/cache"),
    *("tensorflow_datasets", "scikit_learn_data", ".keras/datasets", ".keras/models"),
)


def chosen(scratch: str, writable: Iterable[str]) -> Policy:
    """For code that jaxlint picks by itself. `writable` are the paths that the user has named."""
    return {
        "scratch": scratch,
        "paths": dict.fromkeys([scratch, *writable], True),
        "network": False,
    }


def commanded(
    scratch: str, writable: Sequence[str], root: str, environments: Iterable[str]
) -> Policy:
    """For the user's own command. A cache folder may hold the project or its environment."""
    home = os.path.expanduser("~")
    caches = [os.path.join(home, *name.split("/")) for name in _CACHES]
    caches += [os.environ[name] for name in CACHE_VARIABLES if os.environ.get(name)]
    project = repository_of(root)
    real = [os.path.realpath(os.path.expanduser(path)) for path in caches]
    paths = {path: True for path in real if not beneath(path, project)}
    for path in [os.path.dirname(project), *map(os.path.realpath, environments)]:
        if not any(beneath(path, named) for named in writable):
            paths[path] = False
    return {
        "scratch": scratch,
        "paths": paths | chosen(scratch, writable)["paths"],
        "network": True,
    }


@contextlib.contextmanager
def existing_caches(policy: Policy) -> Iterator[None]:
    """A Landlock rule needs an existing folder, so make the likely caches; remove those unused."""
    named = [os.environ.get(name, "") for name in CACHE_VARIABLES]
    made = []
    try:
        for path in filter(None, [*named, "" if named[0] else "~/.cache"]):
            real = os.path.realpath(os.path.expanduser(path))
            if policy["paths"].get(real):
                with contextlib.suppress(OSError):
                    os.mkdir(real)
                    made.append(real)
        yield
    finally:
        for folder in reversed(made):
            with contextlib.suppress(OSError):
                os.rmdir(folder)


def repository_of(root: str) -> str:
    """The outermost work tree around a folder, or the folder itself. A home folder is none."""
    found, folder, home = root, root, os.path.realpath(os.path.expanduser("~"))
    while folder not in (home, os.path.dirname(folder)):
        if any(os.path.exists(os.path.join(folder, name)) for name in (".git", ".hg")):
            found = folder
        folder = os.path.dirname(folder)
    return found


def explain(denial: Denial, environments: Iterable[str]) -> str:
    """What was refused, and the remedy."""
    if "address" in denial:
        to = f"a connection to {denial['address']}" if denial["address"] else "the network"
        return f"verification refused it {to}; a command given with --run keeps the network"
    if "program" in denial:
        return f"verification refused to start `{denial['program']}`; --run would allow that"
    path = denial["path"]
    removal = denial.get("removal", False)
    said = f"verification refused its {'removal of' if removal else 'write to'} {path}"
    if any(beneath(path, os.path.realpath(folder)) for folder in environments):
        return f"{said}, which is in the environment; install beforehand, and leave that step out"
    folder = os.path.dirname(path)
    # What the user is told to open should be no wider than the program's own output.
    shared = folder in (os.path.expanduser("~"), "/tmp", os.path.dirname(folder))
    narrow = os.path.exists(path) or (shared and "." not in path[len(folder) :])
    target = path if narrow and not removal else folder
    return f"{said}; use a relative path, or pass --allow-write {shlex.quote(target)}"
