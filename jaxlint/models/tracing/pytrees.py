"""Pytrees: which values are nodes, and mapping a function over the leaves."""

from __future__ import annotations

import ast
from collections.abc import Callable
from operator import itemgetter

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import is_none, is_sentinel, join, join_all
from jaxlint.engine.core.state import Run
from jaxlint.engine.semantics import calls, objects
from jaxlint.engine.semantics.conditions import truth
from jaxlint.engine.semantics.modules import run_statements
from jaxlint.models.python.records import fields_of
from jaxlint.models.registry import NODES, PLAIN_RECORDS, is_a
from jaxlint.models.tracing.transform_spec import TRANSFORMS
from jaxlint.project.index.layout import REGISTERS_A_PYTREE
from jaxlint.project.nodes import last_name, per_node
from jaxlint.values import (
    NONE,
    UNKNOWN,
    Array,
    Class,
    Const,
    Descriptor,
    Dict,
    External,
    Function,
    Host,
    Instance,
    Partial,
    Seq,
    Tracer,
    TreeKind,
    Union,
    Value,
    Wrap,
    unseen_field,
)

# Takes a leaf and the way to it from the root, as in `.layers[0]`.
Leaf = Callable[[Value, str], Value]
MAX_DEPTH = 7
# How deep the fields of objects that only annotations describe are unfolded.
MAX_GUESSED_DEPTH = 3


def tree_kind(instance: Instance) -> TreeKind:
    """How an object takes part in a pytree.

    "fields": its fields, less the static ones, are children. "arrays": only those that hold arrays
    are. "custom": it has its own flattening. "static": it has no leaves. "leaf": it is no pytree.
    "unseen": code that is out of sight may have registered it.
    """
    cls = instance.cls
    if is_sentinel(instance):
        return "leaf"
    if isinstance(cls, External):
        return "fields" if cls.name in NODES else "leaf" if cls.name in PLAIN_RECORDS else "unseen"
    kind = cls.inherited(lambda traits: traits.inherited_pytree) or cls.traits.pytree
    if kind is not None:
        return kind
    ancestors = [base for base in cls.mro if isinstance(base, Class)]
    hooks = {"tree_flatten", "_tree_flatten", "tree_flatten_with_keys", "__init_subclass__"}
    for base in ancestors:
        if base.traits.unseen or base.traits.escaped or not hooks.isdisjoint(base.attributes):
            return "unseen"
    return "unseen" if any(_registers_itself(base.node) for base in ancestors) else "leaf"


def is_module_method(method: Partial) -> bool:
    """Equinox makes a pytree of each bound method of a module, but for the special ones."""
    function = getattr(method.function, "target", method.function)
    return (
        method.kind == "method"
        and isinstance(function, Function)
        and not function.name.startswith("__")
        and is_a(method.args[0], "equinox.Module")
    )


def _register_elsewhere(run: Run, cls: Class) -> None:
    """Run what other modules of the program do to register a class, once it exists."""
    effects = run.effects
    if (effects.registrations or effects.registered_later) and not cls.traits.sought_elsewhere:
        cls.traits.sought_elsewhere = True
        run_statements(run, effects.registrations)
        if cls.node.name in effects.registered_later:
            cls.traits.escaped = True
    if run.cached(_Registrations).of_unknown_class:
        cls.traits.escaped = True


class _Registrations:
    of_unknown_class = False
    # The classes from outside the project that it has registered.
    outside: frozenset[str] = frozenset()


def registers_outside(run: Run, cls: External) -> None:
    run.cached(_Registrations).outside |= {cls.name}
    run.forget()


def _is_registered(run: Run, cls: External) -> bool:
    run_statements(run, run.effects.registrations)
    is_later = cls.name.rpartition(".")[2] in run.effects.registered_later
    return is_later or cls.name in run.cached(_Registrations).outside


def registers_unknown(run: Run) -> None:
    """Note that a module's top level registers a class that cannot be told, and so any may be."""
    registrations = run.cached(_Registrations)
    if (run.muted or not run.premise) and not registrations.of_unknown_class:
        registrations.of_unknown_class = True
        run.forget()


@per_node
def _registers_itself(cls: ast.ClassDef) -> bool:
    """Whether one of its methods registers a pytree, which may have run unseen."""
    return any(last_name(node).startswith(REGISTERS_A_PYTREE) for node in ast.walk(cls))


class Mapper:
    def __init__(self, frame: Frame, node: ast.AST, leaf: Leaf, is_leaf: Value = NONE) -> None:
        self._is_leaf = is_leaf
        self._frame = frame
        self._node = node
        self._leaf = leaf
        # Whether the mapped tree is wanted, which the project's code may have to build.
        self.rebuilds = True
        # The objects that hold the present leaf, outermost first.
        self.owners: list[Instance] = []
        self.static_arrays: dict[str, Array] = {}

    def map(self, value: Value, path: str = "", depth: int = 0) -> Value:
        frame = self._frame
        if not is_none(self._is_leaf):
            answer = calls.call(self._is_leaf, Call(frame, self._node, [value]))
            stops = truth(frame, self._node, answer)
            if stops:
                return self._leaf(value, path)
            if stops is None and (is_none(value) or isinstance(value, (Seq, Dict, Instance))):
                # Any part of it may count as a leaf.
                self._leaf(UNKNOWN, f"{path}[...]")
                return UNKNOWN
        if is_none(value):
            return value
        if not isinstance(value, (Seq, Dict, Instance, Union, Partial, Wrap)):
            return self._leaf(value, path)
        frame.run.steps -= 1
        if depth > MAX_DEPTH:
            return UNKNOWN
        depth += 1
        if isinstance(value, Seq) and value.type in ("tuple", "list"):
            items = [self.map(item, f"{path}[{i}]", depth) for i, item in enumerate(value.items)]
            rest = value.rest and self.map(value.rest, f"{path}[...]", depth)
            twin = frame.seq(value.type, items, rest)
            twin.guessed = value.guessed
            return twin
        if isinstance(value, Dict):
            entries = {
                k: self.map(
                    v, f"{path}[{k!r}]" if not isinstance(k, Value) else f"{path}[...]", depth
                )
                for k, v in _in_order(value)
            }
            return frame.dict(entries, value.rest and self.map(value.rest, f"{path}[...]", depth))
        if isinstance(value, Union):
            if any(isinstance(option, (Array, Tracer)) for option in value.options):
                # What gives an object for an object, and an array for an array, was given one.
                value = Union(tuple(o for o in value.options if not _is_a_plain_object(o)))
            return calls.each_option(frame.run, value, lambda option: self.map(option, path, depth))
        if isinstance(value, Partial) and value.kind == "pytree":
            args = [self.map(arg, f"{path}.args[{i}]", depth) for i, arg in enumerate(value.args)]
            kwargs = {
                k: self.map(v, f"{path}.keywords[{k!r}]", depth) for k, v in value.kwargs.items()
            }
            return Partial(value.function, args, kwargs, "pytree")
        if isinstance(value, Partial) and is_module_method(value):
            receiver = self.map(value.args[0], f"{path}.__self__", depth)
            return Partial(value.function, [receiver], {}, "method")
        if isinstance(value, Wrap) and (own := TRANSFORMS[value.transform].leaves) is not None:
            return self._wrap(value, own(value), path, depth)
        if not isinstance(value, Instance):
            return self._leaf(value, path)
        self.owners.append(value)
        mapped = self._instance(value, path, depth)
        self.owners.pop()
        return mapped

    def _wrap(self, wrap: Wrap, own: dict[str, Value], path: str, depth: int) -> Value:
        for step, leaf in own.items():
            self._leaf(leaf, f"{path}.{step}")
        inner = self.map(wrap.inner, f"{path}.__wrapped__", depth)
        if inner is wrap.inner:
            return wrap
        # The copy is called in its place.
        wrap.calls += 1
        return Wrap(wrap.transform, wrap.site, inner, wrap.options, wrap.target, wrap.names)

    def _instance(self, instance: Instance, path: str, depth: int) -> Value:
        kind = tree_kind(instance)
        if kind == "leaf" and isinstance(instance.cls, Class):
            _register_elsewhere(self._frame.run, instance.cls)
            kind = tree_kind(instance)
        elif kind == "leaf" and isinstance(instance.cls, External):
            kind = "unseen" if _is_registered(self._frame.run, instance.cls) else kind
        if kind == "static":
            return instance
        if kind == "leaf":
            return self._leaf(instance, path)
        if instance.fallback is not None and depth > MAX_GUESSED_DEPTH:
            return self._blank(instance)
        if kind == "unseen":
            return self._probably_fields(instance, path, depth)
        if kind == "custom":
            return self._custom(instance, path, depth)
        cls = instance.cls
        fields = fields_of(cls)
        static = (
            NODES[cls.name]
            if isinstance(cls, External)
            else {n for n, f in fields.items() if f.static}
        )
        twin = instance.with_fields({}, self._frame.run.clock)
        passed = cls.traits.init_fields if isinstance(cls, Class) else None
        guessed = (n for n in fields if instance.fallback and n not in instance.fields)
        held = (n for n in instance.fields if kind != "fields" or not self._is_cached(cls, n))
        for name in passed or [*held, *guessed]:
            value = objects.find(self._frame, self._node, instance, name) or UNKNOWN
            if name in fields and "unseen" in fields[name].options:
                value = UNKNOWN
            elif name not in static:
                is_child = kind == "fields"
                value = (self.map if is_child else self._arrays)(value, f"{path}.{name}", depth)
            elif isinstance(value, Array) and kind == "fields":
                self.static_arrays[f"{path}.{name}"] = value
            twin.fields[name] = value
        if passed and instance.fallback is None and self.rebuilds:
            return calls.call(cls, Call(self._frame, self._node, [], twin.fields))
        if passed:
            twin.fields |= {name: UNKNOWN for name in fields if name not in passed}
        return twin

    def _is_cached(self, cls: Class | External, name: str) -> bool:
        """What a property has cached is no field, and the object that JAX rebuilds lacks it."""
        found = None if name in fields_of(cls) else objects.class_attribute(self._frame, cls, name)
        return isinstance(found, Descriptor) and found.kind == "cached_property"

    def _arrays(self, value: Value, path: str, depth: int) -> Value:
        """Map the arrays in an attribute. Whatever else it holds is static, NumPy's scalars too."""
        if not holds_arrays(value):
            return value
        if isinstance(value, Seq):
            items = [self._arrays(v, f"{path}[{i}]", depth) for i, v in enumerate(value.items)]
            rest = value.rest and self._arrays(value.rest, f"{path}[...]", depth)
            return self._frame.seq(value.type, items, rest)
        if isinstance(value, Dict):
            entries = {k: self._arrays(v, f"{path}[{k!r}]", depth) for k, v in _in_order(value)}
            rest = value.rest and self._arrays(value.rest, f"{path}[...]", depth)
            return self._frame.dict(entries, rest)
        if isinstance(value, Array) and value.numpy and not (value.shape or value.constructed):
            return value if value.shape == () else UNKNOWN
        return self.map(value, path, depth)

    def _custom(self, instance: Instance, path: str, depth: int) -> Value:
        assert isinstance(instance.cls, Class) and instance.cls.traits.flattening
        flatten, unflatten = instance.cls.traits.flattening
        site = Call(self._frame, self._node, [])
        flat = calls.call(flatten, site.plain(instance))
        if isinstance(flat, Seq) and len(flat.items) == 2:
            children, aux = flat.items
            if isinstance(children, Seq):
                if any(map(_may_be_sorted_out, children.members)):
                    return self._probably_fields(instance, path, depth)
                children = Seq("tuple", children.items, children.rest)
            children = self.map(children, f"{path}.children", depth)
            if not self.rebuilds:
                return instance
            rebuilt = calls.call(unflatten, site.plain(aux, children))
            if isinstance(rebuilt, Instance):
                rebuilt.fallback = rebuilt.fallback or (instance.fallback and unseen_field)
                return rebuilt
        return self._blank(instance)

    def _probably_fields(self, instance: Instance, path: str, depth: int) -> Instance:
        """If unseen code made a pytree of it, its children are likely the fields with arrays."""
        twin, leaf = self._blank(instance), self._leaf
        self._leaf = lambda v, at: join(UNKNOWN, leaf(v, at) if holds_arrays(v) else UNKNOWN)
        for name, value in instance.fields.items() if isinstance(instance.cls, Class) else ():
            twin.fields[name] = join(UNKNOWN, self.map(value, f"{path}.{name}", depth + 1))
        self._leaf = leaf
        return twin

    def _blank(self, instance: Instance) -> Instance:
        """An object of the same class, of whose fields nothing is known."""
        names = {*instance.fields, *fields_of(instance.cls)}
        twin = Instance(instance.cls, dict.fromkeys(names, UNKNOWN), self._frame.run.clock)
        seen = instance.fallback
        twin.fallback = lambda name: UNKNOWN if seen and seen(name) else None
        return twin


def _is_a_plain_object(value: Value) -> bool:
    return isinstance(value, Instance) and tree_kind(value) == "leaf"


def _may_be_sorted_out(child: Value) -> bool:
    """A class that puts None in the place of some children does so for those that are no arrays."""
    if not isinstance(child, Union) or not any(map(is_none, child.options)):
        return False
    return any(
        isinstance(option, (Const, Host, Function, Partial, External)) and not is_none(option)
        for option in child.options
    )


def _in_order(table: Dict) -> list[tuple[object, Value]]:
    """JAX visits a dict's entries in the order of their keys."""
    entries = list(table.entries.items())
    return (
        sorted(entries, key=itemgetter(0))
        if all(isinstance(k, str) for k in table.entries)
        else entries
    )


def map_tree(frame: Frame, node: ast.AST, value: Value, leaf: Leaf, is_leaf: Value = NONE) -> Value:
    return Mapper(frame, node, leaf, is_leaf).map(value)


def visit_tree(
    frame: Frame, node: ast.AST, value: Value, leaf: Leaf, is_leaf: Value = NONE
) -> None:
    mapper = Mapper(frame, node, leaf, is_leaf)
    mapper.rebuilds = False
    mapper.map(value)


def leaves(frame: Frame, node: ast.AST, value: Value, is_leaf: Value = NONE) -> dict[str, Value]:
    """A tree's leaves by path. A path with `...` in it stands for any number of them."""
    found: dict[str, Value] = {}

    def note(leaf: Value, path: str) -> Value:
        found[path] = join_all([found[path], leaf]) if path in found else leaf
        return leaf

    visit_tree(frame, node, value, note, is_leaf)
    return found


def holds_arrays(value: Value, depth: int = 0) -> bool:
    if isinstance(value, (Seq, Dict)) and depth < MAX_DEPTH:
        parts = value.items if isinstance(value, Seq) else list(value.entries.values())
        return any(holds_arrays(part, depth + 1) for part in (*parts, value.rest or UNKNOWN))
    if isinstance(value, Instance):
        return tree_kind(value) in ("fields", "arrays")
    return isinstance(value, (Array, Tracer))
