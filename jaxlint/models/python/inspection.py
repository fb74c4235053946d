"""`inspect`: the signatures and the members that a decorator may go by."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.heap import put
from jaxlint.engine.core.lattice import constant
from jaxlint.engine.semantics import calls, objects, parameters
from jaxlint.models.python.attributes import member_names
from jaxlint.models.python.signatures import underlying
from jaxlint.models.registry import CONSTANTS, is_a, made, model
from jaxlint.values import (
    NONE,
    UNKNOWN,
    Class,
    Const,
    Descriptor,
    Dict,
    Function,
    Instance,
    Seq,
    Value,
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


@model("inspect.isfunction")
def _is_function(call: Call) -> Value:
    if isinstance(call.arg(0), (Const, Seq, Dict, Class, Descriptor, Instance, Function)):
        return Const(isinstance(call.arg(0), Function))
    return UNKNOWN


@model("inspect.getmembers")
def _members(call: Call) -> Value:
    cls, predicate = call.arg(0), call.get(1, "predicate")
    pairs: list[Value] = []
    for name in member_names(cls):
        member = objects.get(call.frame, call.node, cls, name)
        is_wanted = constant(calls.call(predicate, call.plain(member))) if predicate else True
        if is_wanted is None:
            return UNKNOWN
        pairs += [Seq("tuple", [Const(name), member])] if is_wanted else []
    return call.frame.seq("list", pairs) if pairs else UNKNOWN


@model("inspect.Signature.bind")
def _bind(call: Call) -> Value:
    signature = call.arg(0)
    if not isinstance(signature, Instance) or not is_a(signature, "inspect.Signature"):
        return UNKNOWN
    function = signature.fields.get("function")
    if not isinstance(function, Function) or constant(signature.fields.get("skipped")):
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
    if isinstance(bound, Instance) and is_a(bound, "inspect.BoundArguments"):
        everything = bound.fields.get("everything", UNKNOWN)
        put(call.frame, None, bound, bound.fields, "arguments", everything)
    return NONE
