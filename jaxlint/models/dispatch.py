"""Answers the engine's questions from the models."""

from __future__ import annotations

import ast
import sys
from functools import cache

from jaxlint.engine.core import generators
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.state import Run
from jaxlint.engine.semantics import calls
from jaxlint.engine.semantics.modules import BUILTINS
from jaxlint.models import registry
from jaxlint.models.arrays import indexing, operations, private_names
from jaxlint.models.python import containers, managers, patching, stdlib, type_hints
from jaxlint.models.tables import host_function, jax_function
from jaxlint.models.tracing import donation, switches, transform_call
from jaxlint.project.consulted import imports_in
from jaxlint.project.index.imports import Symbol
from jaxlint.project.index.summary import imported_in
from jaxlint.values import Array, Class, External, Function, Native, Tracer, Value, Wrap


class Models:
    """The engine's `Library`. `wrappers` are the dotted names that the user says act like jit."""

    def __init__(self, wrappers: tuple[str, ...] = ()) -> None:
        registry.load("builtins")
        self._wrappers = wrappers
        self._wrapper_words = {name.rpartition(".")[2] for name in wrappers}

    subscript = staticmethod(indexing.subscript)
    store = staticmethod(indexing.store)
    operate = staticmethod(operations.operate)
    manage = staticmethod(managers.manage)
    eager_arm = staticmethod(switches.eager_arm)
    back_end = staticmethod(switches.back_end)
    annotated = staticmethod(type_hints.annotated)
    parameter = staticmethod(type_hints.parameter)
    synthetic_instance = staticmethod(type_hints.synthetic_instance)

    def unfollowed(self, call: Call) -> None:
        managers.expect_exception(call)
        patching.by_fixture(call)

    def is_jax_code(self, run: Run, cls: Symbol, method: str) -> bool:
        graph, name = run.index.graph, f"{cls.name}.{method}"
        run.project.consult_in(cls.path, cls.name, imports_in(name))
        used = sorted(imported_in(graph.summary(cls.path), name))
        meanings = filter(None, (graph.consult(cls.path, first) for first in used))
        return any(not symbol.path and registry.is_of_jax(symbol.name) for symbol, _ in meanings)

    def is_for_the_host(self, run: Run, path: str) -> bool:
        return "numba" in run.index.graph.consult_imports(path)

    def exception(self, name: str) -> External:
        return registry.external(f"{'builtins' if name in BUILTINS else 'jax.errors'}.{name}")

    def owns(self, module: str) -> bool:
        package = module.partition(".")[0]
        registry.load(package)
        if package in registry.ECOSYSTEM and not _is_a_framework(package):
            # In the library's own repository, its source tells more than its model.
            return False
        if (
            package in ("numpy", "scipy")
            or module in registry.MODULES
            or module in registry.ALIASES
        ):
            return True
        if package == "jax":
            return "._" not in module and not module.startswith("jax.experimental.")
        return package in sys.stdlib_module_names and package in stdlib.MODULES

    def lookup(self, run: Run, name: str) -> Value:
        return registry.resolve("jaxlint.wrapper" if name in self._wrappers else name)

    def member(self, base: External, name: str) -> External | None:
        found = registry.resolve(f"{base.name}.{name}")
        if isinstance(found, External) and _is_known(found.name):
            return found
        return None

    def exported(self, module: str, name: str) -> Value | None:
        return private_names.public(module, name) if "_src" in module else None

    def replacement(self, function: Function) -> Value | None:
        path = function.scope.module.path
        if function.name not in self._wrapper_words:
            nested = function.scope.parent or function.owner
            decorated = getattr(function.node, "decorator_list", ())
            return None if nested or decorated else self.exported(path, function.name)
        stem = path.removesuffix(".py").removesuffix("/__init__").replace("\\", "/")
        for name in self._wrappers:
            module, _, word = name.rpartition(".")
            # A package may export what one of its modules defines.
            if word == function.name and f"/{module.partition('.')[0]}/" in f"/{stem}/" + "/":
                return registry.resolve("jaxlint.wrapper")
        return None

    def call(self, callee: Value, call: Call) -> Value:
        if type(callee) is Wrap:
            return transform_call.call_wrap(callee, call)
        assert type(callee) is External
        model = registry.handler(callee.name)
        call.name = callee.name
        if call.frame.run.has_donated and callee.name.startswith("optax."):
            donation.check_handed_on(call)
        if model is None:
            return calls.unfollowed(call)
        if call.frame.run.has_generators and callee.name not in registry.LAZY:
            generators.exhaust(call.frame.run, call.values)
        return model(call)

    def attribute(self, frame: Frame, node: ast.AST, value: Value, name: str) -> Value:
        if isinstance(value, (Tracer, Array)):
            return (
                indexing.At(value)
                if name == "at"
                else operations.attribute(frame, node, value, name)
            )
        if isinstance(value, indexing.At):
            return value.method(name)
        if isinstance(value, patching.Patcher) and name == "start":
            return Native(value.start)
        if isinstance(value, Wrap):
            return transform_call.wrap_attribute(value, node, name)
        return containers.attribute(value, name)

    def subclassed(self, frame: Frame, cls: Class) -> None:
        for base in reversed(cls.mro[1:]):
            shape = registry.BASES.get(base.name) if isinstance(base, External) else None
            if shape is not None:
                shape(frame, cls)
            elif not isinstance(base, Class):
                cls.traits.unseen = True
        metaclass = cls.traits.keywords.get("metaclass")
        if metaclass is not None and metaclass is not registry.external("abc.ABCMeta"):
            cls.traits.unseen = True


@cache
def _is_a_framework(package: str) -> bool:
    """Whether users derive classes from it, in ways that its source would not show."""
    return any(name.startswith(f"{package}.") for name in registry.BASES)


@cache
def _is_known(name: str) -> bool:
    if name in registry.MODELS:
        return True
    package = name.partition(".")[0]
    if package == "jax":
        return jax_function(name) is not None
    return package in ("numpy", "scipy") and host_function(name) is not None
