"""Built-ins that ask what type a value has, and dispatch on the answer."""

from __future__ import annotations

from jaxlint.engine.core.exceptions import ancestors, exception_name
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import host_type, is_none, options, unknown_from
from jaxlint.engine.semantics import objects
from jaxlint.models import tables
from jaxlint.models.registry import external, last_word, model
from jaxlint.values import (
    FALSE,
    TRUE,
    UNKNOWN,
    Alias,
    Array,
    Class,
    Const,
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
    Value,
    Wrap,
)

_NUMBER = {"Number", "Complex", "Real", "ArrayLike"}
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
    "numpy": {"ndarray", "ArrayLike", "Iterable", "Sized"},
    "jax": {"Array", "ArrayLike", "Iterable", "Sized"},
    "tracer": {"Array", "Tracer", "ArrayLike", "Iterable", "Sized"},
}
_DECIDABLE = set[str]().union(*_TYPES.values()) | {"complex", "bytes", "set", "generic"}
_CONTAINERS = _TYPES["tuple"] | _TYPES["list"] | _TYPES["dict"] | {"Callable", "NoneType"}


@model("builtins.isinstance")
def _isinstance(call: Call) -> Value:
    value = call.arg(0)
    verdicts = {is_instance(option, call.arg(1)) for option in options(value)}
    if verdicts in ({True}, {False}):
        return Const(verdicts.pop())
    return unknown_from(options(value))


def is_instance(value: Value, kind: Value) -> bool | None:
    if isinstance(kind, (Seq, Alias)):
        parts = kind.items if isinstance(kind, Seq) else kind.args
        verdicts = {is_instance(value, part) for part in parts}
        return True if True in verdicts else None if None in verdicts or not parts else False
    if isinstance(value, Instance):
        return _is_instance_of_class(value, kind)
    sort = _sort(value)
    maybe_tree = isinstance(value, Tracer) and value.opaque
    if sort is None:
        return None
    if isinstance(kind, Class):
        return None if maybe_tree or kind.inherited(lambda traits: traits.unseen) else False
    name = "NoneType" if is_none(kind) else last_word(kind)
    if name not in _DECIDABLE or (maybe_tree and name in _CONTAINERS):
        return None
    if isinstance(value, Array) and (
        value.guessed or (value.numpy and not value.shape and not value.constructed)
    ):
        return None if value.guessed or name not in ("Array", "Tracer") else False
    return name in _TYPES[sort]


@model("builtins.issubclass")
def _issubclass(call: Call) -> Value:
    kind = call.arg(1)
    parts = kind.items if isinstance(kind, Seq) and kind.rest is None else [kind]
    verdicts = {_is_subclass(call.arg(0), part) for part in parts}
    return TRUE if True in verdicts else UNKNOWN if None in verdicts else FALSE


def _is_subclass(cls: Value, kind: Value) -> bool | None:
    if isinstance(kind, (Class, External)) and kind in getattr(cls, "mro", [cls]):
        return True
    if exception_name(cls) and (exception_name(kind) or isinstance(kind, Class)):
        return exception_name(kind) in ancestors(exception_name(cls))
    return None


def _is_instance_of_class(value: Instance, kind: Value) -> bool | None:
    if not isinstance(value.cls, Class):
        return _is_subclass(value.cls, kind)
    if kind in value.cls.mro:
        return True
    if isinstance(kind, Class):
        return (
            None
            if value.fallback is not None or kind.inherited(lambda traits: traits.unseen)
            else False
        )
    name = last_word(kind)
    if name in ("Array", "Tracer", "ndarray"):
        return False
    plain = all(isinstance(base, Class) for base in value.cls.mro)
    built_in = isinstance(kind, External) and kind.name.startswith("builtins.")
    return False if plain and built_in and name != "object" else None


def _sort(value: Value) -> str | None:
    if isinstance(value, Tracer):
        return "tracer"
    if isinstance(value, Array):
        return "numpy" if value.numpy else "jax"
    if isinstance(value, (Function, Wrap, Partial)):
        return "function"
    if isinstance(value, (Seq, Dict, Slice)):
        if isinstance(value, Seq) and value.guessed:
            return None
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
        return objects.class_of(call.frame, value) if len(call.args) == 1 else UNKNOWN
    sort = _sort(value) if isinstance(value, (Const, Seq, Dict)) and len(call.args) == 1 else None
    return external(f"builtins.{sort}") if sort else unknown_from([value])


@model("builtins.callable")
def _callable(call: Call) -> Value:
    value = call.arg(0)
    if isinstance(value, (Function, Wrap, Partial, Class, Native)):
        return TRUE
    if isinstance(value, External) and tables.jax_function(value.name) is not None:
        return TRUE
    if isinstance(value, (Const, Seq, Dict, Array)) or (
        isinstance(value, Tracer) and not value.opaque
    ):
        return FALSE
    return unknown_from([value])
