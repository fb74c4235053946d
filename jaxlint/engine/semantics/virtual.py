"""Calls whose receiver's class is not known for sure.

Each method that such a call may reach is noted, to be analysed by itself, once for the project.
What is found that way rests on the class hierarchy or on a name, and so is a warning.
"""

from __future__ import annotations

import ast

from jaxlint.engine.core import usage
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import as_traced, first_tracer, join, join_all, probable_result
from jaxlint.engine.core.state import Run
from jaxlint.engine.semantics import calls, objects
from jaxlint.engine.semantics.modules import module_at, module_attribute
from jaxlint.events import MayReach
from jaxlint.project.consulted import ANY_METHOD, body_of
from jaxlint.project.index.hierarchy import Dispatch
from jaxlint.project.index.imports import Symbol, is_test_file
from jaxlint.values import (
    STAGED,
    UNKNOWN,
    Class,
    Confidence,
    Const,
    Descriptor,
    Function,
    Native,
    Obscured,
    Partial,
    Probable,
    Tracer,
    Unknown,
    Value,
    Wrap,
)

# Whatever has one of these is as likely a container, a string or an array as one of the project's.
_COMMON = frozenset(name for kind in (dict, list, set, str) for name in dir(kind))


class Overridable(Native):
    """A method of a synthetic instance, which a subclass may have replaced."""

    __slots__ = ("function", "name", "overrides")

    def __init__(self, function: Value, name: str, overrides: list[Symbol]) -> None:
        super().__init__(self._call)
        self.function, self.name, self.overrides = function, name, overrides

    def _call(self, call: Call) -> Value:
        run = call.frame.run
        abstract = self.function is UNKNOWN or is_abstract(self.function)
        if abstract and len(self.overrides) == 1:
            cls = class_at(run, self.overrides[0])
            return _perhaps(call, cls, self.name) if cls else calls.unfollowed(call)
        _note(call, self.overrides, self.name)
        return (
            probable_result([UNKNOWN, *call.values])
            if abstract
            else calls.call(self.function, call)
        )


def overridable(frame: Frame, cls: Class, name: str, bound: Value) -> Value:
    """A method of an object that stands for any instance of a class."""
    if name == "__init__" or not (bound is UNKNOWN or isinstance(bound, Partial)):
        return bound
    overrides = _visible(frame.run, frame.run.index.hierarchy.overrides(symbol_of(cls), name))
    if not overrides or (bound is UNKNOWN and _is_a_property(frame.run, overrides[0], name)):
        return bound
    return Overridable(bound, name, overrides)


def _is_a_property(run: Run, cls: Symbol, name: str) -> bool:
    run.project.consult_in(cls.path, cls.name)
    return run.index.graph.summary(cls.path).definitions[f"{cls.name}.{name}"].is_property


def probable_attribute(frame: Frame, node: ast.AST, value: Probable, name: str) -> Value:
    """An attribute of what unseen code made of an object, going by the object itself."""
    unknown = Unknown(value.about) if value.about else UNKNOWN
    if value.like is None:
        return unknown
    # What a guess writes must not reach the original.
    twin = value.like.with_fields(dict(value.like.fields), frame.run.clock)
    getter = Native(lambda call: objects.find(frame, node, twin, name) or UNKNOWN)
    return guessed(calls.on_a_guess(getter, Call(frame, node, [])), unknown)


def guessed(found: Value, unknown: Unknown) -> Value:
    """An attribute that is only probably this."""
    is_callable = isinstance(found, (Partial, Function, Overridable, Wrap))
    return Obscured(found) if is_callable else join(unknown, found)


def call_unknown_method(call: Call, receiver: Value, name: str) -> Value:
    run = call.frame.run
    is_open = isinstance(receiver, Unknown) or (isinstance(receiver, Tracer) and receiver.opaque)
    if is_open and run.context.trace is not None and name not in _COMMON:
        known = run.cached(Namesakes)
        if call.node not in known:
            known[call.node] = _namesakes(call, name)
        _note(call, known[call.node], name, by_name=True)
    return calls.unfollowed(call, receiver)


class Namesakes(dict[ast.AST, list[Symbol]]):
    """By call, the classes whose methods it may reach."""


def _namesakes(call: Call, name: str) -> list[Symbol]:
    """The classes with a method of this name. Some may have the receiver's other methods too."""
    run, function = call.frame.run, call.frame.function
    hierarchy = run.index.hierarchy
    candidates = _visible(run, hierarchy.defining(name))
    receiver = usage.plain_name(getattr(getattr(call.node, "func", None), "value", call.node))
    if function is not None and len(candidates) > 1:
        scope = function.owner if function.owner and receiver.startswith("self.") else function
        if isinstance(scope, Class):
            run.searched.add(body_of(f"{scope.node.name}.{ANY_METHOD}"))
        called = usage.methods_called(scope.node).get(receiver, ())
        others = [other for other in called if other != name and hierarchy.defining(other)]
        fitting = [cls for cls in candidates if all(hierarchy.may_have(cls, m) for m in others)]
        candidates = fitting or candidates
    return [cls for cls in candidates if run.library.is_jax_code(run, cls, name)]


def subclasses(run: Run, cls: Class) -> Value:
    """Any of the classes that derive directly from one."""
    for symbol in _visible(run, run.index.hierarchy.descendants(symbol_of(cls))):
        class_at(run, symbol)
    return join_all(child for child in cls.traits.subclasses if cls in child.bases)


def has_subclasses(run: Run, cls: Class) -> bool:
    return bool(_visible(run, run.index.hierarchy.descendants(symbol_of(cls))))


def symbol_of(cls: Class) -> Symbol:
    nested = cls.scope.parent is not None
    return Symbol(cls.scope.module.path, "" if nested else cls.node.name)


def class_at(run: Run, symbol: Symbol) -> Class | None:
    found = module_attribute(run, module_at(run, symbol.path), symbol.name)
    return found if isinstance(found, Class) else None


def is_abstract(value: Value) -> bool:
    """Whether a method only stands in for its overrides."""
    while isinstance(value, (Descriptor, Partial)):
        value = value.function
    if isinstance(value, Function) and "__wrapped__" in value.attributes:
        return is_abstract(value.attributes["__wrapped__"])
    if not isinstance(value, Function) or isinstance(code := value.code, ast.Lambda):
        return False
    return all(
        isinstance(statement, (ast.Pass, ast.Raise))
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        for statement in code.body
    )


def _visible(run: Run, classes: list[Symbol]) -> list[Symbol]:
    """A test's own classes are for that test."""
    return [cls for cls in classes if cls.path == run.path or not is_test_file(cls.path)]


def _perhaps(call: Call, cls: Class, name: str) -> Value:
    """Call a method as if the receiver were of a class."""
    run = call.frame.run
    method = objects.get(call.frame, call.node, run.library.synthetic_instance(run, cls), name)
    return calls.on_a_guess(method, call)


def _note(call: Call, classes: list[Symbol], name: str, by_name: bool = False) -> None:
    run, context = call.frame.run, call.frame.run.context
    if not classes or context.trace is None or run.muted or context.doubt is Confidence.GUARDED:
        return
    given: list[tuple[int | str, Value]] = [*enumerate(call.args), *call.kwargs.items()]
    tracers = [first_tracer(as_traced(value)) for _, value in given]
    tracer = next((t for t in tracers if t and context.guards.isdisjoint(t.sources)), None)
    if tracer is None or context.catching & {"Exception", "TypeError"}:
        return
    kinds = STAGED if context.staging else tracer.kinds
    arguments = tuple((key, _sort(value)) for key, value in given)
    event = MayReach(tracer)
    event.site, event.stack = call.frame.site(call.node), tuple(run.stack)
    event.trace = context.trace
    for cls in classes:
        dispatch = Dispatch(cls, name, kinds, arguments, by_name)
        if dispatch not in run.dispatches and not run.library.is_for_the_host(run, cls.path):
            run.dispatches[dispatch] = event


def _sort(value: Value) -> str | bool | None:
    if isinstance(value, Tracer):
        return "tree" if value.opaque else "array"
    if isinstance(as_traced(value), Tracer):
        return "guess"
    if isinstance(value, Const) and (value.value is None or isinstance(value.value, bool)):
        return value.value
    return "unknown"
