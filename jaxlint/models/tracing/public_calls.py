"""Traces a library's function as its users would: on the arguments that are arrays.

A user's own `jit` closes over whatever else the function takes, so nothing is asked of those.
"""

from __future__ import annotations

from jaxlint.engine.core import usage
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.semantics import objects, parameters
from jaxlint.models.python import type_hints
from jaxlint.models.python.signatures import underlying
from jaxlint.models.tracing.pytrees import tree_kind
from jaxlint.models.tracing.transform_call import call_wrap, make_wrap
from jaxlint.models.tracing.transform_spec import TRANSFORMS, AssumedCall, Role, Transform, always
from jaxlint.values import (
    STAGED,
    UNKNOWN,
    UNSUPPLIED,
    Array,
    Class,
    Descriptor,
    Function,
    Instance,
    Partial,
    Value,
)

_ASSUMED = "assume-jit"
TRANSFORMS[_ASSUMED] = Transform(STAGED, always(Role.ARRAYS))


def method_of(frame: Frame, cls: Class, name: str) -> Value:
    """A method or a property's getter. A pytree's is unbound, so that `self` is traced too."""
    instance = type_hints.synthetic_instance(frame.run, cls)
    found = objects.class_attribute(frame, cls, name)
    if isinstance(found, Descriptor) and "property" in found.kind:
        found = found.function
    if not isinstance(found, Function):
        return objects.own_method(frame, cls.node, instance, name)
    is_traced = tree_kind(instance) in ("fields", "custom") and name in cls.attributes
    return found if is_traced else Partial(found, [instance], {}, "method")


def call_as_a_user(frame: Frame, callee: Value) -> None:
    function, skipped, _ = underlying(callee)
    if not isinstance(function, Function):
        return
    written = function.node.args
    optional = parameters.default_nodes(written)
    args: list[Value] = []
    kwargs: dict[str, Value] = {}
    for parameter in parameters.named(written)[skipped:]:
        if parameter.arg in optional:
            continue
        value = type_hints.annotated(frame.run, function.scope, parameter.annotation)
        if parameter.arg == "self" and function.owner is not None:
            value = type_hints.synthetic_instance(frame.run, function.owner)
        elif not parameter.annotation and usage.is_array(function, parameter.arg):
            value = Array(False, guessed=True)
        if not isinstance(value, (Array, Instance)):
            value = UNSUPPLIED if value is UNKNOWN else value
        if parameter in written.kwonlyargs:
            kwargs[parameter.arg] = value
        else:
            args.append(value)
    frame = Frame(frame.run, function.scope)
    wrap = make_wrap(Call(frame, function.node, []), _ASSUMED, callee, {})
    wrap.calls = 1
    call_wrap(wrap, AssumedCall(frame, function.node, args, kwargs))
