"""Calls a method with tracers, as some call whose receiver is unknown may well do."""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.engine.core import usage
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import element, host_type
from jaxlint.engine.core.state import Run
from jaxlint.engine.semantics import objects, parameters, virtual
from jaxlint.events import POSSIBLE
from jaxlint.models.python import type_hints
from jaxlint.models.python.signatures import underlying
from jaxlint.models.tracing.transform_call import cross, make_wrap
from jaxlint.models.tracing.transform_spec import TRANSFORMS, Role, Roles, Transform
from jaxlint.project.index.hierarchy import Dispatch
from jaxlint.values import (
    BATCHED,
    DIFFERENTIATED,
    STAGED,
    UNKNOWN,
    Array,
    Class,
    Confidence,
    Const,
    Function,
    Seq,
    Value,
    Wrap,
)


def call_possibly(frame: Frame, dispatch: Dispatch) -> None:
    cls = virtual.class_at(frame.run, dispatch.cls)
    if cls is None:
        return
    instance = type_hints.synthetic_instance(frame.run, cls)
    method = objects.own_method(frame, cls.node, instance, dispatch.method)
    function, bound, _ = underlying(method)
    if not isinstance(function, Function) or virtual.is_abstract(method):
        return
    values = {key: _value(sort) for key, sort in dispatch.arguments}
    args = [value for key, value in values.items() if isinstance(key, int)]
    kwargs = {key: value for key, value in values.items() if isinstance(key, str)}
    call = Call(Frame(frame.run, function.scope), function.node, args, kwargs)
    traced = frozenset(k for k, sort in dispatch.arguments if sort in ("array", "tree", "guess"))
    doubted = [key for key, sort in dispatch.arguments if dispatch.by_name or sort == "guess"]
    misfits = {k for k in doubted if k in traced and _is_a_setting(frame.run, function, bound, k)}
    # A namesake that wants an axis or a mode where the call has a tracer is another's method.
    if dispatch.by_name and misfits:
        return
    traced -= misfits
    kind = next(kind for kind in (STAGED, BATCHED, DIFFERENTIATED) if dispatch.kinds & kind)
    wrap = make_wrap(call, f"{POSSIBLE}.{kind}", method, {"traced": Const(traced)})
    cross(wrap, call, Confidence.LATENT)


def _is_a_setting(run: Run, method: Function, bound: int, key: int | str) -> bool:
    for position, parameter in enumerate(parameters.named(method.node.args)[bound:]):
        if key in (position, parameter.arg):
            stand_in = type_hints.annotated(run, method.scope, parameter.annotation)
            if isinstance(stand_in, Seq):
                stand_in = element(stand_in)
            return host_type(stand_in) in ("bool", "int", "str") or any(
                serves(method, parameter.arg) for serves in (usage.is_setting, usage.is_size)
            )
    return False


def expected_of(frame: Frame, cls: Class) -> Iterator[Dispatch]:
    """A library's modules are there to be traced, on the arrays that their `__call__` takes."""
    function = underlying(cls.attributes.get("__call__", UNKNOWN))[0]
    if not isinstance(function, Function) or not cls.inherited(lambda traits: traits.traced_call):
        return
    optional = parameters.default_nodes(function.node.args)
    written = parameters.named(function.node.args)[1:]
    arguments: list[tuple[int | str, str]] = []
    for position, parameter in enumerate(written):
        if parameter.arg not in optional:
            stand_in = type_hints.annotated(frame.run, function.scope, parameter.annotation)
            first = not (
                position or parameter.annotation or _is_a_setting(frame.run, function, 1, 0)
            )
            is_array = isinstance(stand_in, Array) or (
                first and usage.is_operand(function, parameter.arg)
            )
            key = parameter.arg if parameter in function.node.args.kwonlyargs else position
            arguments.append((key, "array" if is_array else "tree" if first else "unknown"))
    if any(sort != "unknown" for _, sort in arguments):
        yield Dispatch(virtual.symbol_of(cls), "__call__", STAGED, tuple(arguments))


def _value(sort: str | bool | None) -> Value:
    return Array(False) if sort == "array" else UNKNOWN if isinstance(sort, str) else Const(sort)


def _roles(wrap: Wrap) -> Roles:
    traced = getattr(wrap.options["traced"], "value", ())
    return lambda position, name, count: (
        Role.TRACE if (name if position is None else position) in traced else Role.PASS
    )


for _kind in (STAGED, BATCHED, DIFFERENTIATED):
    TRANSFORMS[f"{POSSIBLE}.{_kind}"] = Transform(_kind, _roles)
