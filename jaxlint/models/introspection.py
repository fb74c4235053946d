"""Built-ins and `inspect` that ask what a value is, or that shape a class."""

from __future__ import annotations

import ast

from jaxlint.engine import calls, objects, parameters
from jaxlint.engine.frame import Call
from jaxlint.engine.heap import put
from jaxlint.engine.lattice import constant, host_type, is_none, join, options, unknown_from
from jaxlint.models import hints
from jaxlint.models.registry import CONSTANTS, external, made, model, under
from jaxlint.models.signatures import underlying
from jaxlint.values import (
    BOOL,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Alias,
    Array,
    Class,
    Const,
    Descriptor,
    Dict,
    External,
    Function,
    Host,
    Instance,
    Native,
    Partial,
    Seq,
    Slice,
    Tracer,
    Union,
    Value,
    Wrap,
)

_NUMBER = {"Number", "Complex", "Real"}
# The types, by their last name, that each sort of value belongs to.
_TYPES = {
    "bool": {"bool", "int", "Integral", *_NUMBER},
    "int": {"int", "Integral", *_NUMBER},
    "float": {"float", *_NUMBER},
    "str": {"str", "Sequence", "Iterable", "Sized"},
    "NoneType": {"NoneType"},
    "tuple": {"tuple", "Tuple", "Sequence", "Iterable", "Sized"},
    "list": {"list", "List", "Sequence", "Iterable", "Sized"},
    "dict": {"dict", "Dict", "Mapping", "MutableMapping", "Iterable", "Sized"},
    "slice": {"slice"},
    "function": {"Callable"},
    "numpy": {"ndarray", "Iterable", "Sized"},
    "jax": {"Array", "Iterable", "Sized"},
    "tracer": {"Array", "Tracer", "Iterable", "Sized"},
}
_DECIDABLE = set[str]().union(*_TYPES.values()) | {"complex", "bytes", "set", "generic"}
_CONTAINERS = _TYPES["tuple"] | _TYPES["list"] | _TYPES["dict"] | {"Callable", "NoneType"}
_ARRAY_ATTRIBUTES = frozenset(
    {"shape", "dtype", "ndim", "size", "astype", "reshape", "item", "tolist", "__len__"}
)
_KINDS = (
    "POSITIONAL_ONLY",
    "POSITIONAL_OR_KEYWORD",
    "VAR_POSITIONAL",
    "KEYWORD_ONLY",
    "VAR_KEYWORD",
)
_EMPTY = Const("<empty>")

CONSTANTS.update({f"inspect.Parameter.{kind}": Const(kind) for kind in _KINDS})
CONSTANTS["inspect.Parameter.empty"] = _EMPTY


@model("builtins.isinstance")
def _isinstance(call: Call) -> Value:
    value = call.arg(0)
    verdicts = {_is_instance(option, call.arg(1)) for option in options(value)}
    if verdicts in ({True}, {False}):
        return Const(verdicts.pop())
    return unknown_from(options(value))


def _is_instance(value: Value, kind: Value) -> bool | None:
    if isinstance(kind, (Seq, Alias)):
        parts = kind.items if isinstance(kind, Seq) else kind.args
        verdicts = {_is_instance(value, part) for part in parts}
        return True if True in verdicts else None if None in verdicts or not parts else False
    if isinstance(value, Instance):
        return _is_instance_of_class(value, kind)
    sort = _sort(value)
    maybe_tree = isinstance(value, Tracer) and value.opaque
    if sort is None:
        return None
    if isinstance(kind, Class):
        return None if maybe_tree or objects.trait(kind, "unseen") else False
    name = (
        kind.name.rpartition(".")[2]
        if isinstance(kind, External)
        else "NoneType"
        if is_none(kind)
        else ""
    )
    if name not in _DECIDABLE or (maybe_tree and name in _CONTAINERS):
        return None
    if isinstance(value, Array) and (
        value.guessed or (value.numpy and not value.shape and not value.constructed)
    ):
        return None if value.guessed or name not in ("Array", "Tracer") else False
    return name in _TYPES[sort]


def _is_instance_of_class(value: Instance, kind: Value) -> bool | None:
    if not isinstance(value.cls, Class):
        return True if value.cls is kind else None
    if kind in value.cls.mro:
        return True
    if isinstance(kind, Class):
        return None if value.fallback is not None or objects.trait(kind, "unseen") else False
    name = kind.name.rpartition(".")[2] if isinstance(kind, External) else ""
    if name in ("Array", "Tracer", "ndarray"):
        return False
    plain = all(isinstance(base, Class) for base in value.cls.mro)
    return (
        False
        if plain
        and isinstance(kind, External)
        and kind.name.startswith("builtins.")
        and name != "object"
        else None
    )


def _sort(value: Value) -> str | None:
    if isinstance(value, Tracer):
        return "tracer"
    if isinstance(value, Array):
        return "numpy" if value.numpy else "jax"
    if isinstance(value, (Function, Wrap, Partial)):
        return "function"
    if isinstance(value, (Seq, Dict, Slice)):
        sort = value.type if isinstance(value, Seq) else type(value).__name__.lower()
    elif isinstance(value, Host) and not value.measured:
        # An annotation that says `float` admits an array too.
        return None
    else:
        sort = host_type(value) or ""
    return sort if sort in _TYPES else None


@model("builtins.type")
def _type(call: Call) -> Value:
    value = call.arg(0)
    if isinstance(value, Instance):
        return value.cls if len(call.args) == 1 else UNKNOWN
    sort = _sort(value) if isinstance(value, (Const, Seq, Dict)) and len(call.args) == 1 else None
    return external(f"builtins.{sort}") if sort else unknown_from([value])


@model("builtins.callable")
def _callable(call: Call) -> Value:
    value = call.arg(0)
    if isinstance(value, (Function, Wrap, Partial, Class, Native)):
        return TRUE
    if isinstance(value, (Const, Seq, Dict, Array)) or (
        isinstance(value, Tracer) and not value.opaque
    ):
        return FALSE
    return unknown_from([value])


@model("builtins.hasattr")
def _hasattr(call: Call) -> Value:
    value, name = call.arg(0), constant(call.arg(1))
    if isinstance(value, Instance) and isinstance(name, str):
        if objects.find(call.frame, call.node, value, name) is not None and not value.fallback:
            return TRUE
        return FALSE if _is_transparent(value) else BOOL
    if isinstance(value, Const) and isinstance(name, str):
        return Const(hasattr(value.value, name))
    if name in _ARRAY_ATTRIBUTES and isinstance(value, (Tracer, Array)):
        return TRUE
    return unknown_from([value])


def _is_transparent(instance: Instance) -> bool:
    """Whether every attribute of an instance is in sight."""
    cls = instance.cls
    return (
        instance.fallback is None
        and isinstance(cls, Class)
        and all(isinstance(b, Class) for b in cls.mro)
        and not objects.trait(cls, "unseen")
    )


@model("builtins.getattr")
def _getattr(call: Call) -> Value:
    value, name = call.arg(0), call.arg(1)
    if isinstance(name, Union):
        return calls.each(
            call.frame.run, name, lambda o: _getattr(call.with_args([value, o, *call.args[2:]]))
        )
    if not isinstance(name, Const) or not isinstance(name.value, str):
        return UNKNOWN
    if isinstance(value, Instance) and len(call.args) > 2 and _is_transparent(value):
        return objects.find(call.frame, call.node, value, name.value) or call.args[2]
    found = objects.get(call.frame, call.node, value, name.value)
    return (
        join(found, call.args[2]) if len(call.args) > 2 and isinstance(found, External) else found
    )


@model("builtins.setattr", "builtins.object.__setattr__")
def _setattr(call: Call) -> Value:
    target, name = call.arg(0), constant(call.arg(1))
    if isinstance(name, str):
        objects.set_attribute(call.frame, call.node, target, name, call.arg(2))
    elif isinstance(target, Instance):
        target.fields = dict.fromkeys(target.fields, UNKNOWN)
        target.fallback = lambda name: None
    return NONE


@model("builtins.object.__init__")
def _object_init(call: Call) -> Value:
    """The initialiser of a base class that is out of sight may keep its arguments anywhere."""
    instance = call.arg(0)
    if isinstance(instance, Instance) and len(call.values) > 1 and instance.fallback is None:
        instance.fallback = lambda name: None
    return NONE


@model("builtins.object.__new__")
def _object_new(call: Call) -> Value:
    cls = call.arg(0)
    return Instance(cls, {}, call.frame.run.clock) if isinstance(cls, Class) else UNKNOWN


@model("builtins.super")
def _super(call: Call) -> Value:
    function = call.frame.function
    if len(call.args) == 2 and isinstance(call.args[0], Class):
        return objects.Super(call.args[0], call.args[1])
    if function is None or function.owner is None:
        return UNKNOWN
    names = parameters.positional_names(function.node.args)
    receiver = call.frame.scope.vars.get(names[0]) if names else None
    return UNKNOWN if receiver is None else objects.Super(function.owner, receiver)


@model(*under("builtins", "property staticmethod classmethod"), "functools.cached_property")
def _descriptor(call: Call) -> Value:
    return Descriptor(call.name.rpartition(".")[2], call.arg(0))


@model("inspect.signature")
def _signature(call: Call) -> Value:
    function, skipped, _ = underlying(call.arg(0))
    if not isinstance(function, Function):
        return UNKNOWN
    written = function.node.args
    groups: list[list[ast.arg]] = [
        written.posonlyargs,
        written.args,
        [written.vararg] if written.vararg else [],
        written.kwonlyargs,
        [written.kwarg] if written.kwarg else [],
    ]
    kinds = {kind: Const(kind) for kind in _KINDS}
    described = [(p.arg, kind) for kind, group in zip(_KINDS, groups, strict=True) for p in group]
    table: dict[str, Value] = {}
    for name, kind in described[skipped:]:
        default = parameters.default_of(call.frame.run, function, name) or _EMPTY
        table[name] = made(
            call,
            "inspect.Parameter",
            name=Const(name),
            kind=kinds[kind],
            default=default,
            empty=_EMPTY,
            **kinds,
        )
    return made(
        call,
        "inspect.Signature",
        parameters=call.frame.dict(table),
        function=function,
        skipped=Const(skipped),
    )


@model("inspect.Signature.bind")
def _bind(call: Call) -> Value:
    signature = call.arg(0)
    assert isinstance(signature, Instance)
    function = signature.fields.get("function")
    if not isinstance(function, Function) or constant(signature.fields["skipped"]):
        return UNKNOWN
    site = call.with_args(call.args[1:])
    everything = parameters.bind(function, site)
    if everything is None:
        return UNKNOWN
    given = {*parameters.positional_names(function.node.args)[: len(site.args)], *site.kwargs}
    defaults = parameters.default_nodes(function.node.args)
    passed = {k: v for k, v in everything.items() if k in given or k not in defaults}
    return made(
        call,
        "inspect.BoundArguments",
        arguments=call.frame.dict(passed),
        everything=call.frame.dict(everything),
    )


@model("inspect.BoundArguments.apply_defaults")
def _apply_defaults(call: Call) -> Value:
    bound = call.arg(0)
    if isinstance(bound, Instance):
        put(call.frame, None, bound, bound.fields, "arguments", bound.fields["everything"])
    return NONE


@model("builtins.vars")
def _vars(call: Call) -> Value:
    instance = call.arg(0)
    return objects.namespace(instance) if isinstance(instance, Instance) else UNKNOWN


@model("functools.singledispatch")
def _single_dispatch(call: Call) -> Value:
    table: list[tuple[Value, Value]] = []

    def register(registration: Call, kind: Value | None = None) -> Value:
        first = registration.arg(0)
        if kind is None and not isinstance(first, Function):
            if len(registration.args) == 1:
                return Native(lambda decoration: register(decoration, first))
            kind, first = first, registration.arg(1)
        elif kind is None and isinstance(first, Function):
            annotation = next((p.annotation for p in parameters.named(first.node.args)), None)
            kind = hints.evaluate(call.frame.run, first.scope, annotation) if annotation else None
        table.append((kind or UNKNOWN, first))
        return first

    def dispatch(use: Call) -> Value:
        verdicts = [(_is_instance(use.arg(1), kind), function) for kind, function in table]
        fitting = [function for verdict, function in verdicts if verdict is not False]
        if len(fitting) > 1 or any(verdict is None for verdict, _ in verdicts):
            return calls.unfollowed(use)
        return calls.call(fitting[0] if fitting else call.arg(0), use.with_args(use.args[1:]))

    return made(call, "functools.Dispatcher", register=Native(register), dispatch=Native(dispatch))


@model("functools.Dispatcher.__call__")
def _dispatch(call: Call) -> Value:
    return calls.call(objects.get(call.frame, call.node, call.arg(0), "dispatch"), call)
