"""Classes that are generated from their annotations: dataclasses and named tuples."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import constant
from jaxlint.engine.semantics import calls, objects
from jaxlint.engine.semantics.items import get_item
from jaxlint.models.python.stdlib import copied
from jaxlint.models.registry import BASES, external, is_a, made, model, under
from jaxlint.project.nodes import last_name
from jaxlint.values import (
    FALSE,
    NONE,
    UNKNOWN,
    Class,
    Const,
    External,
    Field,
    Function,
    Instance,
    Native,
    Seq,
    Value,
)

FIELD = "dataclasses.Field"


def fields_of(cls: Class | External) -> dict[str, Field]:
    return cls.inherited(lambda traits: traits.fields) or {}


def init_names(cls: Class | External) -> list[str]:
    return [name for name, field in fields_of(cls).items() if _flag(field, "init", True)]


def make_record(frame: Frame, cls: Class, *, frozen: bool = False, eq: bool = True) -> None:
    """Collect a class's fields, and give it an `__init__` unless it has its own."""
    fields: dict[str, Field] = {}
    for base in reversed(cls.mro[1:]):
        if isinstance(base, Class):
            fields |= base.traits.fields or {}
    for node in cls.node.body:
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            name, head = node.target.id, _head(node.annotation)
            if head in ("ClassVar", "KW_ONLY", "AbstractVar", "AbstractClassVar"):
                continue
            default = cls.attributes.get(name)
            options = {} if default is None else {"default": default}
            if isinstance(default, Instance) and is_a(default, FIELD):
                options = default.fields
            elif default is UNKNOWN and isinstance(node.value, ast.Call):
                # Some other library's `field`, which may make it static.
                options = {"default": UNKNOWN, "unseen": UNKNOWN}
            static = head == "Static" or _is_static(options)
            fields[name] = Field(node.annotation, cls.scope, options, static)
    cls.traits.fields = fields
    cls.traits.hashing = "fields" if frozen and eq else "none" if eq else "identity"
    if "__init__" not in cls.attributes:
        cls.attributes["__init__"] = Native(initialise)


def initialise(call: Call) -> Value:
    instance = call.arg(0)
    if not isinstance(instance, Instance):
        return UNKNOWN
    fields = fields_of(instance.cls)
    positional = [
        n for n, f in fields.items() if _flag(f, "init", True) and not _flag(f, "kw_only")
    ]
    given = dict(zip(positional, call.args[1:], strict=False)) | call.kwargs
    intercepts = isinstance(
        objects.class_attribute(call.frame, instance.cls, "__setattr__"), Function
    )
    for name, field in fields.items():
        value = given.get(name) or (UNKNOWN if call.open else default(call, field))
        converter = field.options.get("converter")
        if value is None:
            continue
        value = calls.call(converter, call.plain(value)) if converter else value
        if intercepts or _is_descriptor(call.frame, field.options.get("default")):
            objects.set_attribute(call.frame, call.node, instance, name, value)
        else:
            instance.fields[name] = value
    passing = [n for n, f in fields.items() if f.annotation and _head(f.annotation) == "InitVar"]
    _post_init(call, instance, *(instance.fields.pop(name, UNKNOWN) for name in passing))
    return NONE


def _is_descriptor(frame: Frame, value: Value | None) -> bool:
    return isinstance(value, Instance) and bool(
        objects.class_attribute(frame, value.cls, "__set__")
    )


def _post_init(call: Call, instance: Instance, *args: Value) -> None:
    hook = objects.method(call.frame, call.node, instance, "__post_init__")
    if hook is not None:
        calls.call(hook, call.plain(*args))


def default(call: Call, field: Field) -> Value | None:
    factory = field.options.get("default_factory") or field.options.get("factory")
    return calls.call(factory, call.plain()) if factory else field.options.get("default")


@model("dataclasses.field", "attrs.field", "attr.ib", "attr.field")
def field(call: Call) -> Value:
    return made(call, FIELD, **call.kwargs)


@model(
    "dataclasses.dataclass",
    "chex.dataclass",
    "jax_dataclasses.pytree_dataclass",
    *under("attrs", "define frozen"),
)
def _dataclass(call: Call) -> Value:
    name, options, is_open = call.name, call.kwargs, call.more is not None

    def decorate(inner: Call) -> Value:
        cls = inner.arg(0)
        if isinstance(cls, Class):
            # What cannot be seen may freeze it.
            frozen = constant(options.get("frozen", FALSE), True) or is_open
            frozen = frozen or name.endswith(("frozen", "pytree_dataclass"))
            make_record(inner.frame, cls, frozen=bool(frozen), eq=constant(options.get("eq"), True))
            if any(constant(options.get(one, FALSE), True) for one in ("unsafe_hash", "hash")):
                cls.traits.hashing = "fields"
            if name.startswith(("chex", "jax_")):
                make_pytree(cls)
        return cls

    return decorate(call) if call.args else Native(decorate)


def make_pytree(cls: Class) -> None:
    """Make a record a pytree of its fields, with a `replace` method."""
    cls.traits.pytree = "fields"
    cls.attributes.setdefault("replace", Native(replace))


@model("dataclasses.replace", "jax_dataclasses.replace")
def replace(call: Call) -> Value:
    twin = copied(call)
    if not isinstance(twin, Instance):
        return UNKNOWN
    if call.more is not None:
        twin.fields = {}
        twin.fallback = lambda name: UNKNOWN if name in fields_of(twin.cls) else None
    twin.fields.update(call.kwargs)
    _post_init(call, twin)
    return twin


@model("dataclasses.is_dataclass")
def _is_dataclass(call: Call) -> Value:
    cls = getattr(call.arg(0), "cls", call.arg(0))
    if not isinstance(cls, Class) or cls.inherited(lambda traits: traits.unseen):
        return UNKNOWN
    # Other libraries' records may be dataclasses or not.
    return FALSE if cls.inherited(lambda traits: traits.fields) is None else UNKNOWN


@model("dataclasses.asdict")
def _as_dict(call: Call) -> Value:
    record = call.arg(0)
    if not isinstance(record, Instance):
        return UNKNOWN
    names = fields_of(record.cls)
    return call.frame.dict(
        {name: objects.get(call.frame, call.node, record, name) for name in names}
    )


def _named_tuple(frame: Frame, cls: Class) -> None:
    if not fields_of(cls):
        make_record(frame, cls, frozen=True)
    cls.traits.inherited_pytree = "fields"

    def items(call: Call) -> Seq:
        record = call.arg(0)
        return Seq("tuple", [objects.get(call.frame, call.node, record, n) for n in fields_of(cls)])

    methods = {
        "_replace": replace,
        "_asdict": _as_dict,
        "__iter__": items,
        "__len__": lambda call: Const(len(fields_of(cls))),
        "__getitem__": lambda call: get_item(call.frame, call.node, items(call), call.arg(1)),
    }
    for name, method in methods.items():
        cls.attributes.setdefault(name, Native(method))


@model("collections.namedtuple")
def _make_named_tuple(call: Call) -> Value:
    name, names = constant(call.arg(0)), constant(call.arg(1, "field_names"))
    names = names.replace(",", " ").split() if isinstance(names, str) else names
    if not isinstance(name, str) or not names or "defaults" in call.kwargs:
        return UNKNOWN
    node = ast.copy_location(ast.parse("class _: ...").body[0], call.node)
    assert isinstance(node, ast.ClassDef)
    node.name = name
    cls = Class(node, call.frame.scope, [], call.frame.run.clock)
    cls.mro.append(external("typing.NamedTuple"))
    _named_tuple(call.frame, cls)
    cls.traits.fields = dict.fromkeys(names, Field(None, cls.scope, {}, False))
    return cls


def _has_abstract_method(cls: Class) -> bool:
    decorators = (d for node in cls.node.body for d in getattr(node, "decorator_list", ()))
    return any(_head(decorator) == "abstractmethod" for decorator in decorators)


def _abstract_base(frame: Frame, cls: Class) -> None:
    cls.traits.abstract = external("abc.ABC") in cls.bases or _has_abstract_method(cls)


def _inert(frame: Frame, cls: Class) -> None:
    """A base that adds nothing."""


BASES.update(dict.fromkeys(("builtins.object", "typing.Generic"), _inert))
BASES["abc.ABC"] = _abstract_base
BASES["typing.NamedTuple"] = _named_tuple


def _head(annotation: ast.expr) -> str:
    """The last name of an annotation, before any subscript."""
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        return annotation.value.partition("[")[0].rpartition(".")[2]
    head = annotation.value if isinstance(annotation, ast.Subscript) else annotation
    return last_name(head)


def _flag(field: Field, name: str, otherwise: bool = False) -> bool:
    return bool(constant(field.options.get(name), otherwise))


def _is_static(options: dict[str, Value]) -> bool:
    metadata = getattr(options.get("metadata"), "entries", {})
    flags = options | metadata
    return constant(flags.get("static", FALSE), True) or not constant(
        flags.get("pytree_node", Const(True)), False
    )
