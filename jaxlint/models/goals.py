"""Asks the index which files and definitions can lead to JAX, and to one of its transforms."""

from __future__ import annotations

from functools import cache

from jaxlint.project.index.imports import Symbol, is_test_file
from jaxlint.project.index.index import Index
from jaxlint.project.index.references import Reach
from jaxlint.project.index.summary import ITEM_ASSIGNMENT

# Members that arrays have lost. Only running a function shows whether its variable is an array.
_LOST_MEMBERS = (".device_buffer", ".device_buffers", ".device", ".clip")

# The fix for these depends on what they are given.
_LOST_UPDATES = "jax.ops.index_"
_SWITCHES = frozenset({"jax.config.update", "jax.disable_jit"})


class Roots:
    """Chooses the functions of a module that are worth running with no caller."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._wrappers = index.graph.project.settings.jit_wrappers
        self._wrapper_words = {name.rpartition(".")[2] for name in self._wrappers}
        self._reaches_a_transform = Reach(index.references, self.is_transform)

    def of(self, path: str) -> tuple[str, ...]:
        definitions = self._index.graph.summary(path).definitions
        return tuple(
            name
            for name, definition in definitions.items()
            if definition.kind == "function" and self.is_root(Symbol(path, name))
        )

    def is_root(self, symbol: Symbol) -> bool:
        if is_test_file(symbol.path) and symbol.name.rpartition(".")[2].startswith("test"):
            return True
        references = self._index.graph.summary(symbol.path).definitions[symbol.name].references
        may_misuse_an_array = ITEM_ASSIGNMENT in references or any(
            reference.endswith(_LOST_MEMBERS) for reference in references
        )
        if may_misuse_an_array and computes_with_jax(self._index, symbol):
            return True
        return self._reaches_a_transform(symbol)

    def is_transform(self, symbol: Symbol) -> bool:
        if symbol.path:
            return symbol.name in self._wrapper_words
        return symbol.name in self._wrappers or _applies_a_transform(symbol.name)


def computes_with_jax(index: Index, symbol: Symbol) -> bool:
    """Whether a definition itself names something of JAX's, or of a library built on it."""
    from jaxlint.models import registry

    return any(
        not path and registry.is_of_jax(name) for path, name in index.references.uses(symbol)
    )


@cache
def _applies_a_transform(name: str) -> bool:
    # These bring the engine with them, which a run after a small edit can do without.
    from jaxlint.models import registry
    from jaxlint.models.arrays.precision import WIDE_TYPES
    from jaxlint.models.tracing.transform_spec import TRANSFORMS
    from jaxlint.values import External

    if not registry.is_of_jax(name):
        return False
    if name.startswith(_LOST_UPDATES) or name.rpartition(".")[2] in WIDE_TYPES:
        return True
    value = registry.resolve(name)
    return isinstance(value, External) and (value.name in TRANSFORMS or value.name in _SWITCHES)
