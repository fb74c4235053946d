"""Where models register, by dotted name. A library's models load when it is first named."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TypeVar

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.values import Class, External, Instance, Value

Model = Callable[[Call], Value]
Handler = TypeVar("Handler", bound=Model)

# The files that model each top-level package.
_FILES = {
    # These serve every analysis, and hold a few models from other packages too.
    "builtins": (
        "python.builtin_functions",
        "python.attributes",
        "python.type_tests",
        "python.decorators",
        "python.records",
        "python.stdlib",
        "python.patching",
    ),
    **dict.fromkeys(("pytest", "absl", "unittest", "parameterized"), ("testing.marks",)),
    **dict.fromkeys(("functools", "multipledispatch", "plum"), ("python.dispatchers",)),
    **dict.fromkeys(("timeit", "threading", "concurrent"), ("python.deferred_calls",)),
    "enum": ("python.enums",),
    "inspect": ("python.inspection",),
    **dict.fromkeys(("math", "cmath", "operator", "bisect"), ("python.arithmetic",)),
    **dict.fromkeys(("itertools", "tqdm"), ("python.iterators",)),
    **dict.fromkeys(("random", "time", "datetime"), ("arrays.host_state",)),
    "jax": (
        "arrays.jax_functions",
        "arrays.jax_singles",
        "jax.transforms",
        "jax.control_flow",
        "jax.derivatives",
        "jax.callbacks",
        "jax.tree_functions",
        "jax.pallas",
        "jax.primitives",
        "jax.refs",
        "jax.sharding",
    ),
    **dict.fromkeys(("numpy", "scipy"), ("arrays.numpy_scipy", "arrays.jax_singles")),
}
# The packages that are built on JAX and have a model: the file or folder of the same name.
ECOSYSTEM = frozenset(
    name.removesuffix(".py")
    for name in os.listdir(os.path.join(os.path.dirname(__file__), "ecosystem"))
    if name[0].isalpha()
)

MODELS: dict[str, Model] = {}
# Models for every name in a module, consulted where the name has none of its own.
FAMILIES: dict[str, Model] = {}
# Other names for a function, or for a whole module.
ALIASES: dict[str, str] = {}
CONSTANTS: dict[str, Value] = {}
# The modules that are modelled, and so never read from the project.
MODULES: set[str] = set()
# What an outside base class does to a subclass. One that is not listed may do anything.
BASES: dict[str, Callable[[Frame, Class], None]] = {}
# The outside classes that are pytrees, with their static fields.
NODES: dict[str, frozenset[str]] = {}
# The outside classes that are neither pytrees nor hashable.
PLAIN_RECORDS: set[str] = set()
# The models that do not run a generator to its end when they are given one.
LAZY: set[str] = set()
# The positional parameters of modelled functions that people wrap in `jit`.
SIGNATURES: dict[str, tuple[str, ...]] = {}


def model(*names: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        MODELS.update(dict.fromkeys(names, handler))
        return handler

    return register


def family(*modules: str) -> Callable[[Model], Model]:
    def register(handler: Model) -> Model:
        FAMILIES.update(dict.fromkeys(modules, handler))
        MODULES.update(modules)
        return handler

    return register


def under(module: str, names: str) -> list[str]:
    """Dotted names, from a module and its members separated by spaces."""
    return [f"{module}.{name}" for name in names.split()]


def words(names: str) -> frozenset[str]:
    return frozenset(names.split())


def last_word(value: Value) -> str:
    """The last part of an outside name; "" for any other value."""
    return value.name.rpartition(".")[2] if isinstance(value, External) else ""


def made(call: Call, cls: str, /, **fields: Value) -> Instance:
    """A new instance of an outside class."""
    return Instance(external(cls), fields, call.frame.run.clock)


def is_a(value: Value | None, cls: str) -> bool:
    if not isinstance(value, Instance):
        return False
    return external(cls) in (value.cls.mro if isinstance(value.cls, Class) else (value.cls,))


def is_of_jax(name: str) -> bool:
    """Whether a dotted name is JAX's, or that of a library built on it."""
    package = name.partition(".")[0]
    return package in ("jax", "jaxlib", "jaxlint") or package in ECOSYSTEM


@cache
def load(package: str) -> None:
    if package in ECOSYSTEM or package == "jaxlint":
        load("jax")
    for file in [f"ecosystem.{package}"] if package in ECOSYSTEM else _FILES.get(package, ()):
        import_module(f"jaxlint.models.{file}")


@cache
def external(name: str) -> External:
    return External(name)


@cache
def resolve(name: str) -> Value:
    """The value that a dotted name has, under its canonical spelling."""
    load(name.partition(".")[0])
    prefix, suffix = name, ""
    while prefix:
        if prefix in ALIASES:
            return resolve(ALIASES[prefix] + suffix)
        if prefix in MODELS:
            break
        prefix = prefix.rpartition(".")[0]
        suffix = name[len(prefix) :]
    return CONSTANTS.get(name) or external(name)


@cache
def handler(name: str) -> Model | None:
    load(name.partition(".")[0])
    if name in MODELS:
        return MODELS[name]
    while name := name.rpartition(".")[0]:
        if name in FAMILIES:
            return FAMILIES[name]
    return None
