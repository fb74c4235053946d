"""What an unseen argument is, going by what its function does with it, or those it is handed to."""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.engine.core import usage
from jaxlint.engine.core.lattice import constant
from jaxlint.engine.core.state import Run
from jaxlint.engine.semantics import modules, parameters
from jaxlint.models.python.signatures import free_names, parameter, underlying
from jaxlint.models.python.type_hints import CALLABLE, DTYPE
from jaxlint.values import STR, UNKNOWN, Function, Value

# Through how many calls a parameter is followed.
_DEPTH = 3


def by_use(run: Run, function: Function, name: str, depth: int = 0) -> Value:
    """A string, a dtype or a function; unknown if an array might do."""
    if usage.is_type_tested(function, name):
        return UNKNOWN
    if usage.is_word(function, name):
        return STR
    if usage.attributes(function, name):
        return UNKNOWN
    # A nested function's default is often just a way to bind a variable.
    default = None if function.scope.parent else parameters.default_of(run, function, name)
    if isinstance(constant(default), str):
        return STR
    if usage.is_dtype(function, name):
        return DTYPE
    # Modules are pytrees that can be called.
    has_modules = {"equinox", "flax"} & run.index.graph.consult_imports(function.site.path)
    may_be_a_tree = has_modules and not isinstance(default, Function)
    if usage.is_called(function, name):
        return UNKNOWN if may_be_a_tree else CALLABLE
    for callee, there in _receivers(run, function, name) if depth < _DEPTH else ():
        if (found := by_use(run, callee, there, depth + 1)) is not UNKNOWN:
            return UNKNOWN if found is CALLABLE and may_be_a_tree else found
    return UNKNOWN


def _receivers(run: Run, function: Function, name: str) -> Iterator[tuple[Function, str]]:
    for dotted, place in usage.handed_on(function, name):
        first, *rest = dotted.split(".")
        value = modules.lookup(run, function.scope, first)
        for member in rest:
            value = modules.module_attribute(run, value, member)
        callee, names = underlying(value)[0], dict(enumerate(free_names(value) or ()))
        there = place if isinstance(place, str) else names.get(place, "")
        if isinstance(callee, Function) and parameter(callee, there):
            yield callee, there
