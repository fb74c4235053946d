"""Pytrees: which values are nodes, and mapping a function over the leaves."""

from __future__ import annotations

import ast
from collections.abc import Callable
from operator import itemgetter

from jaxlint.engine import calls, objects
from jaxlint.engine.frame import Call, Frame
from jaxlint.engine.lattice import is_none, join_all
from jaxlint.models.records import fields_of
from jaxlint.models.registry import NODES, PLAIN_RECORDS
from jaxlint.project.nodes import last_name
from jaxlint.values import (
    UNKNOWN,
    Array,
    Class,
    Dict,
    External,
    Instance,
    Partial,
    Seq,
    Tracer,
    Union,
    Value,
)

# Takes a leaf and the way to it from the root, as in `.layers[0]`.
Leaf = Callable[[Value, str], Value]
MAX_DEPTH = 7
# How deep the fields of objects that only annotations describe are unfolded.
MAX_GUESSED_DEPTH = 3


def tree_kind(instance: Instance) -> str:
    """How an object takes part in a pytree.

    "fields": its fields, less the static ones, are children. "arrays": only those that hold arrays
    are. "custom": it has its own flattening. "static": it has no leaves. "leaf": it is no pytree.
    "unseen": code that is out of sight may have registered it.
    """
    cls = instance.cls
    if isinstance(cls, External):
        return "fields" if cls.name in NODES else "leaf" if cls.name in PLAIN_RECORDS else "unseen"
    kind = objects.trait(cls, "inherited pytree") or cls.traits.get("pytree")
    if isinstance(kind, str):
        return kind
    ancestors = [base for base in cls.mro if isinstance(base, Class)]
    hooks = {"tree_flatten", "_tree_flatten", "tree_flatten_with_keys", "__init_subclass__"}
    for base in ancestors:
        if base.traits.keys() & {"unseen", "shared"} or not hooks.isdisjoint(base.attributes):
            return "unseen"
    return "unseen" if any(map(_registers_itself, ancestors)) else "leaf"


def _registers_itself(cls: Class) -> bool:
    """Whether one of its methods registers a pytree, which may have run unseen."""
    if "registers" not in cls.traits:
        names = map(last_name, ast.walk(cls.node))
        cls.traits["registers"] = any(name.startswith("register_pytree") for name in names)
    return bool(cls.traits["registers"])


class Mapper:
    def __init__(self, frame: Frame, node: ast.AST, leaf: Leaf) -> None:
        self._frame = frame
        self._node = node
        self._leaf = leaf

    def map(self, value: Value, path: str = "", depth: int = 0) -> Value:
        frame = self._frame
        if is_none(value):
            return value
        if not isinstance(value, (Seq, Dict, Instance, Union, Partial)):
            return self._leaf(value, path)
        frame.run.steps -= 1
        if depth > MAX_DEPTH:
            return UNKNOWN
        depth += 1
        if isinstance(value, Seq) and value.type in ("tuple", "list"):
            items = [self.map(item, f"{path}[{i}]", depth) for i, item in enumerate(value.items)]
            return frame.seq(
                value.type, items, value.rest and self.map(value.rest, f"{path}[...]", depth)
            )
        if isinstance(value, Dict):
            entries = {
                k: self.map(
                    v, f"{path}[{k!r}]" if not isinstance(k, Value) else f"{path}[...]", depth
                )
                for k, v in _in_order(value)
            }
            return frame.dict(entries, value.rest and self.map(value.rest, f"{path}[...]", depth))
        if isinstance(value, Union):
            return calls.each_option(frame.run, value, lambda option: self.map(option, path, depth))
        if isinstance(value, Partial) and value.kind == "pytree":
            args = [self.map(arg, f"{path}.args[{i}]", depth) for i, arg in enumerate(value.args)]
            kwargs = {
                k: self.map(v, f"{path}.keywords[{k!r}]", depth) for k, v in value.kwargs.items()
            }
            return Partial(value.function, args, kwargs, "pytree")
        if isinstance(value, Instance):
            return self._instance(value, path, depth)
        return self._leaf(value, path)

    def _instance(self, instance: Instance, path: str, depth: int) -> Value:
        kind = tree_kind(instance)
        if kind == "static":
            return instance
        if kind == "leaf":
            return self._leaf(instance, path)
        if kind == "unseen" or (instance.fallback is not None and depth > MAX_GUESSED_DEPTH):
            return self._blank(instance)
        if kind == "custom":
            return self._custom(instance, path, depth)
        cls = instance.cls
        fields = fields_of(cls)
        static = (
            NODES[cls.name]
            if isinstance(cls, External)
            else {n for n, f in fields.items() if f.static}
        )
        twin = Instance(cls, {}, self._frame.run.clock)
        twin.fallback = instance.fallback
        for name in [
            *instance.fields,
            *(n for n in fields if instance.fallback and n not in instance.fields),
        ]:
            value = objects.find(self._frame, self._node, instance, name) or UNKNOWN
            if name in fields and "unseen" in fields[name].options:
                value = UNKNOWN
            elif name not in static and (kind == "fields" or holds_arrays(value)):
                value = self.map(value, f"{path}.{name}", depth)
            twin.fields[name] = value
        return twin

    def _custom(self, instance: Instance, path: str, depth: int) -> Value:
        assert isinstance(instance.cls, Class)
        flatten, unflatten = instance.cls.traits["flattening"]
        site = Call(self._frame, self._node, [])
        flat = calls.call(flatten, site.plain(instance))
        if isinstance(flat, Seq) and len(flat.items) == 2:
            children, aux = flat.items
            if isinstance(children, Seq):
                children = Seq("tuple", children.items, children.rest)
            rebuilt = calls.call(
                unflatten, site.plain(aux, self.map(children, f"{path}.children", depth))
            )
            if isinstance(rebuilt, Instance):
                rebuilt.fallback = rebuilt.fallback or (instance.fallback and (lambda name: None))
                return rebuilt
        return self._blank(instance)

    def _blank(self, instance: Instance) -> Instance:
        """An object of the same class, of whose fields nothing is known."""
        names = {*instance.fields, *fields_of(instance.cls)}
        twin = Instance(instance.cls, dict.fromkeys(names, UNKNOWN), self._frame.run.clock)
        seen = instance.fallback
        twin.fallback = lambda name: UNKNOWN if seen and seen(name) else None
        return twin


def _in_order(table: Dict) -> list[tuple[object, Value]]:
    """JAX visits a dict's entries in the order of their keys."""
    entries = list(table.entries.items())
    return (
        sorted(entries, key=itemgetter(0))
        if all(isinstance(k, str) for k in table.entries)
        else entries
    )


def map_tree(frame: Frame, node: ast.AST, value: Value, leaf: Leaf) -> Value:
    return Mapper(frame, node, leaf).map(value)


def leaves(frame: Frame, node: ast.AST, value: Value) -> dict[str, Value]:
    """A tree's leaves by path. A path with `...` in it stands for any number of them."""
    found: dict[str, Value] = {}

    def note(leaf: Value, path: str) -> Value:
        found[path] = join_all([found[path], leaf]) if path in found else leaf
        return leaf

    map_tree(frame, node, value, note)
    return found


def holds_arrays(value: Value, depth: int = 0) -> bool:
    if isinstance(value, (Seq, Dict)) and depth < MAX_DEPTH:
        parts = value.items if isinstance(value, Seq) else list(value.entries.values())
        return any(holds_arrays(part, depth + 1) for part in (*parts, value.rest or UNKNOWN))
    if isinstance(value, Instance):
        return tree_kind(value) in ("fields", "arrays")
    return isinstance(value, (Array, Tracer))
