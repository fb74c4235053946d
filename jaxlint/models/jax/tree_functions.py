"""`jax.tree`, `jax.tree_util`, and the registration of pytree classes."""

from __future__ import annotations

import re
from collections.abc import Callable

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import NO_KEY, constant, element, is_none, join_all
from jaxlint.engine.semantics import calls, objects
from jaxlint.models.arrays.operations import derive
from jaxlint.models.arrays.shapes import dtype_of, shape_of
from jaxlint.models.python import decorators, records
from jaxlint.models.registry import ALIASES, made, model, under, words
from jaxlint.models.tracing.pytrees import (
    leaves,
    map_tree,
    registers_outside,
    registers_unknown,
    tree_kind,
)
from jaxlint.values import (
    NONE,
    UNKNOWN,
    Array,
    Class,
    Const,
    External,
    Field,
    Instance,
    Native,
    Seq,
    Tracer,
    Union,
    Unknown,
    Value,
)

_STRUCTURE = "jax.tree_util.PyTreeDef"

for _name in words("map leaves flatten unflatten structure reduce all map_with_path"):
    ALIASES[f"jax.tree_util.tree_{_name}"] = ALIASES[f"jax.tree_{_name}"] = f"jax.tree.{_name}"
ALIASES["jax.tree_multimap"] = ALIASES["jax.tree_util.tree_multimap"] = "jax.tree.map"


def _as_leaf(value: Value) -> Value:
    """What stands for a possible pytree stands for any of its leaves as well."""
    return value.like(None) if isinstance(value, Tracer) and value.opaque else value


@model("jax.tree.map", "jax.tree.map_with_path")
def _map(call: Call) -> Value:
    frame, function, tree = call.frame, call.arg(0, "f"), call.arg(1, "tree")
    is_leaf = call.kwargs.get("is_leaf", NONE)
    others = [leaves(frame, call.node, other, is_leaf) for other in call.args[2:]]
    if call.open:
        calls.call(function, Call(frame, call.node, [], rest=UNKNOWN))
        return UNKNOWN

    def apply(leaf: Value, path: str) -> Value:
        prefix = [_key_path(call, leaf, path)] if call.name.endswith("with_path") else []
        partners = [found.get(path) or _any_leaf(found) for found in others]
        given = [leaf, *partners] if "is_leaf" in call.kwargs else map(_as_leaf, (leaf, *partners))
        result = calls.call(function, call.plain(*prefix, *given))
        if isinstance(leaf, Unknown) or (isinstance(leaf, Tracer) and leaf.opaque):
            return result.like(result.dtype, None, True) if isinstance(result, Tracer) else UNKNOWN
        return result

    return map_tree(frame, call.node, tree, apply, is_leaf)


def _key_path(call: Call, leaf: Value, path: str) -> Value:
    """The path of a leaf that lies in dicts with string keys alone."""
    keys = re.findall(r"\['(\w+)'\]", path)
    is_leaf = not isinstance(leaf, Unknown) and not getattr(leaf, "opaque", False)
    if not is_leaf or path != "".join(f"['{key}']" for key in keys):
        return UNKNOWN
    return Seq("tuple", [made(call, "jax.tree_util.DictKey", key=Const(key)) for key in keys])


def _any_leaf(found: dict[str, Value]) -> Value:
    whole = found.get("")
    return whole if isinstance(whole, Tracer) and whole.opaque else UNKNOWN


@model("jax.tree.leaves")
def _leaves(call: Call) -> Seq:
    tree = call.arg(0, "tree")
    is_leaf = call.get(1, "is_leaf") or NONE
    if isinstance(tree, Instance) and tree_kind(tree) == "unseen":
        return call.frame.seq("list", [], UNKNOWN)
    found = leaves(call.frame, call.node, tree, is_leaf)
    values = [_as_leaf(leaf) if is_none(is_leaf) else leaf for leaf in found.values()]
    exact = all(
        "..." not in path and not isinstance(leaf, Unknown) and _as_leaf(leaf) is leaf
        for path, leaf in found.items()
    )
    return call.frame.seq("list", values) if exact else call.frame.seq("list", [], join_all(values))


@model("jax.tree.flatten")
def _flatten(call: Call) -> Value:
    structure = (
        UNKNOWN if call.get(1, "is_leaf") else made(call, _STRUCTURE, template=call.arg(0, "tree"))
    )
    return Seq("tuple", [_leaves(call), structure])


@model("jax.tree.structure")
def _structure(call: Call) -> Value:
    return made(call, _STRUCTURE, template=call.arg(0)) if len(call.values) == 1 else UNKNOWN


@model("jax.tree.unflatten", f"{_STRUCTURE}.unflatten")
def _unflatten(call: Call) -> Value:
    structure, flat = call.arg(0, "treedef"), call.arg(1, "leaves")
    if not isinstance(structure, Instance) or not isinstance(flat, Seq):
        return UNKNOWN
    template = structure.fields.get("template", UNKNOWN)
    in_order = _leaves(call.plain(template))
    exact = in_order.rest is None and len(in_order.items) == len(flat.items)
    supply = iter(flat.items if exact else ())
    return _refilled(call, template, lambda: next(supply, None) or element(flat))


def _refilled(call: Call, template: Value, fill: Callable[[], Value]) -> Value:
    """A tree like another, with new leaves. What may have been a subtree is unknown."""

    def leaf(old: Value, path: str) -> Value:
        return UNKNOWN if isinstance(old, Unknown) or getattr(old, "opaque", False) else fill()

    return map_tree(call.frame, call.node, template, leaf)


@model("jax.tree.reduce")
def _reduce(call: Call) -> Value:
    flat = _leaves(call.plain(call.arg(1, "tree")))
    start = call.get(2, "initializer")
    return decorators.reduce(call.plain(call.arg(0), flat, *([start] if start else [])))


@model("jax.tree.all")
def _all(call: Call) -> Value:
    everything = call.frame.run.library.lookup(call.frame.run, "builtins.all")
    return calls.call(everything, call.plain(_leaves(call)))


@model("jax.flatten_util.ravel_pytree")
def _ravel(call: Call) -> Value:
    flat = derive(call.frame, call.node, call.name, [_leaves(call)], None, (None,))

    def unravel(use: Call) -> Value:
        return _refilled(use, call.arg(0), lambda: derive(use.frame, use.node, call.name, use.args))

    return Seq("tuple", [flat, Native(unravel)])


@model(
    "jax.lax.stop_gradient",
    "jax.device_put",
    "jax.lax.with_sharding_constraint",
)
def _per_leaf(call: Call) -> Value:
    def apply(leaf: Value, path: str) -> Value:
        if not isinstance(leaf, Tracer) and (
            call.frame.run.context.trace or not isinstance(leaf, Array)
        ):
            # A concrete array may come back as it is.
            return UNKNOWN
        differentiable = not call.name.endswith("stop_gradient")
        shape = shape_of(leaf)
        result = derive(
            call.frame,
            call.node,
            call.name,
            [leaf],
            dtype_of(leaf),
            shape,
            differentiable=differentiable,
        )
        if isinstance(leaf, Tracer) and leaf.opaque:
            return result.like(result.dtype, None, True) if isinstance(result, Tracer) else UNKNOWN
        return result

    return map_tree(call.frame, call.node, call.arg(0), apply)


@model("jax.block_until_ready", "jax.ad_checkpoint.checkpoint_name")
def _identity(call: Call) -> Value:
    return call.arg(0)


@model("jax.device_get")
def _device_get(call: Call) -> Value:
    def fetch(leaf: Value, path: str) -> Value:
        return Array(True, leaf.dtype, leaf.shape) if isinstance(leaf, Array) else UNKNOWN

    return map_tree(call.frame, call.node, call.arg(0), fetch)


@model("jax.tree_util.Partial")
def _partial(call: Call) -> Value:
    return decorators.partial(call, "pytree") if not call.open else UNKNOWN


def _registered(call: Call) -> Value:
    cls = call.get(0, "nodetype") or NONE
    if isinstance(cls, (Unknown, Union)):
        registers_unknown(call.frame.run)
    elif isinstance(cls, External):
        registers_outside(call.frame.run, cls)
    return cls


@model(*under("jax.tree_util", "register_pytree_node_class register_pytree_with_keys_class"))
def _register_class(call: Call) -> Value:
    cls = _registered(call)
    if isinstance(cls, Class):
        flatten, unflatten = (
            objects.get(call.frame, call.node, cls, n) for n in ("tree_flatten", "tree_unflatten")
        )
        cls.traits.pytree, cls.traits.flattening = "custom", (flatten, unflatten)
    return cls


@model("jax.tree_util.register_pytree_node")
def _register_node(call: Call) -> Value:
    cls = _registered(call)
    if isinstance(cls, Class):
        flattening = call.arg(1, "flatten_func"), call.arg(2, "unflatten_func")
        cls.traits.pytree, cls.traits.flattening = "custom", flattening
    return NONE


@model("jax.tree_util.register_static")
def _register_static(call: Call) -> Value:
    cls = _registered(call)
    if isinstance(cls, Class):
        cls.traits.pytree = "static"
    return cls


@model("jax.tree_util.register_dataclass")
def _register_dataclass(call: Call) -> Value:
    cls = _registered(call)
    if not isinstance(cls, Class):
        return UNKNOWN
    data, meta, dropped = (
        None if given is None or is_none(given) else constant(given, NO_KEY)
        for given in map(call.get, (1, 2, 3), ("data_fields", "meta_fields", "drop_fields"))
    )
    fields = records.fields_of(cls)
    if not all(names is None or isinstance(names, tuple) for names in (data, meta, dropped)):
        cls.traits.unseen = True
        return cls
    if data is None or meta is None:
        kept = [n for n in records.init_names(cls) if n not in (dropped or ())]
        meta = tuple(name for name in kept if fields[name].static)
        data = tuple(name for name in kept if name not in meta)
    plain = Field(None, cls.scope, {}, False)
    listed = {name: fields.get(name, plain)._replace(static=name in meta) for name in data + meta}
    cls.traits.fields, cls.traits.pytree = fields | listed, "fields"
    if not listed:
        cls.traits.pytree = "static"
    elif listed.keys() != fields.keys() or objects.class_attribute(
        call.frame, cls, "__post_init__"
    ):
        cls.traits.init_fields = tuple(listed)
    return cls
