"""Which names a JAX release has. `python -m probe.presence` answers for the installed one.

It reads a JSON list of names on stdin, and prints {name: bool}.
"""

from __future__ import annotations

import ast
import importlib
import json
import sys
import warnings
from functools import cache
from pathlib import Path
from typing import Any


def resolve(name: str) -> Any:
    """What `name` is as an import or an attribute. Raises ImportError if it is neither."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        # The module is there, but needs a package that JAX does not install.
        if error.name and not error.name.startswith("jax"):
            return None
    parent, _, word = name.rpartition(".")
    if not parent:
        raise ImportError(name)
    owner = resolve("jax.numpy").eye(2) if parent == "jax.Array" else resolve(parent)
    if owner is None:
        return None
    try:
        return getattr(owner, word)
    except AttributeError as error:
        raise ImportError(name) from error


def is_installed(name: str) -> bool:
    """See `retired.py` for the forms of a name. `f(keyword=None)` passes a value that is unset."""
    function, called, argument = name.removeprefix("import ").removesuffix(")").partition("(")
    try:
        found = resolve(function)
    except ImportError:
        return False
    if name.startswith("import "):
        return found is None or function in sys.modules
    if not argument:
        return not called or callable(found)
    return _takes(found, function, *argument.split("="))


def _takes(found: Any, function: str, keyword: str, unset: str) -> bool:
    """A retired keyword can stay in the signature just to be refused, so make the call."""
    import jax
    import numpy as np

    square = np.eye(2)
    required, value = {
        "a": ([], square),
        **dict.fromkeys(("interpolation", "method"), ([square, 0.5], "linear")),
        **dict.fromkeys(("newshape", "shape"), ([square], (4,))),
        "kind": ([square], "stable"),
        "concrete": ([abs], True),
    }.get(keyword, ([square], 0.5))
    if function.startswith("jax.Array."):
        required = required[1:]
    if unset:
        value = False if value is True else None

    def call() -> None:
        found(*required, **{keyword: value})

    try:
        jax.eval_shape(call)
    except (TypeError, ValueError, NotImplementedError):
        return False
    return True


def is_in_source(root: Path, name: str) -> bool | None:
    """The same, read from an unpacked release that is too old to run; None if it cannot tell."""
    dotted = name.removeprefix("import ")
    if "(" in name or not dotted.startswith("jax.") or dotted.startswith("jax.Array."):
        return None
    path = root.joinpath(*dotted.split("."))
    is_module = path.with_suffix(".py").exists() or (path / "__init__.py").exists()
    if is_module or dotted != name:
        return is_module
    for file in (path.parent.with_suffix(".py"), path.parent / "__init__.py"):
        if file.exists():
            return path.name in _bound(file)
    return False


@cache
def _bound(file: Path) -> set[str]:
    """The names that a module has once it is imported."""
    names: set[str] = set()
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names.update(alias.asname or alias.name for alias in node.names)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Delete):
            names.difference_update(map(ast.unparse, node.targets))
        elif isinstance(node, ast.Assign):
            names.update(map(ast.unparse, node.targets))
            if ast.unparse(node.targets[0]) == "_deprecations" and isinstance(node.value, ast.Dict):
                names.update(
                    str(key.value)
                    for key, entry in zip(node.value.keys, node.value.values, strict=True)
                    if isinstance(key, ast.Constant) and not ast.unparse(entry).endswith("None)")
                )
    return names


def main() -> None:
    warnings.simplefilter("ignore")
    importlib.import_module("jax")
    print(json.dumps({name: is_installed(name) for name in json.load(sys.stdin)}))


if __name__ == "__main__":
    main()
