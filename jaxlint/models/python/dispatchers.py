"""Functions that choose an implementation by their arguments' types.

They are `functools.singledispatch`, and its kin from `multipledispatch` and `plum`.
"""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.heap import touch
from jaxlint.engine.core.lattice import is_none, join_all, probable_result
from jaxlint.engine.semantics import calls, parameters
from jaxlint.models.python import type_hints
from jaxlint.models.python.signatures import underlying
from jaxlint.models.python.type_tests import is_instance
from jaxlint.models.registry import external, made, model
from jaxlint.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Class,
    Confidence,
    Dict,
    External,
    Function,
    Instance,
    Native,
    Partial,
    Seq,
    Tracer,
    Union,
    Unknown,
    Value,
)

DISPATCHER = "functools.Dispatcher"
_ANY = ("builtins.object", "typing.Any")


def _dispatcher(call: Call, default: Value, multiple: bool) -> Instance:
    """Its `table` pairs each tuple of types with a function. A method dispatches past `self`."""
    is_method = TRUE if call.frame.owner is not None else FALSE
    arity = NONE if multiple else TRUE
    table = call.frame.seq("list", [])
    return made(call, DISPATCHER, table=table, default=default, single=arity, is_method=is_method)


@model("functools.singledispatch", "functools.singledispatchmethod")
def _single(call: Call) -> Value:
    return _dispatcher(call, call.arg(0), False)


class _Namespaces(dict[tuple[object, str], Instance]):
    """The dispatchers that definitions of one name add to."""


def _overload(call: Call, kinds: list[Value] | None) -> Value:
    function = underlying(call.arg(0))[0]
    if not isinstance(function, Function):
        return UNKNOWN
    known, key = call.frame.run.notes(_Namespaces), (call.frame.scope, function.name)
    if key not in known:
        known[key] = _dispatcher(call, UNKNOWN, True)
    _add(call, known[key], kinds, call.arg(0))
    return known[key]


@model("multipledispatch.dispatch")
def _by_listed_types(call: Call) -> Value:
    return Native(lambda decoration: _overload(decoration, call.args))


@model("plum.dispatch", "plum.Dispatcher.__call__")
def _by_annotations(call: Call) -> Value:
    given = call.args[call.word == "__call__" :]
    if not given:
        return Native(lambda decoration: _overload(decoration, None))
    return _overload(call.plain(*given), None)


@model("plum.Dispatcher")
def _plum_dispatcher(call: Call) -> Value:
    return made(call, call.name)


@model("multipledispatch.Dispatcher")
def _named_dispatcher(call: Call) -> Value:
    return _dispatcher(call, UNKNOWN, True)


@model(f"{DISPATCHER}.register", f"{DISPATCHER}.dispatch")
def _register(call: Call) -> Value:
    owner, *given = call.args
    if not isinstance(owner, Instance) or call.open:
        return UNKNOWN
    is_last_a_function = bool(given) and isinstance(underlying(given[-1])[0], Function)
    if call.word == "dispatch" and not is_last_a_function:
        return UNKNOWN
    if is_last_a_function:
        _add(call, owner, given[:-1] or None, given[-1])
        return owner if call.word == "dispatch" else given[-1]

    def decorate(decoration: Call) -> Value:
        _add(decoration, owner, given, decoration.arg(0))
        return decoration.arg(0)

    return Native(decorate)


def _add(call: Call, owner: Instance, kinds: list[Value] | None, function: Value) -> None:
    table, target = owner.fields["table"], underlying(function)[0]
    if kinds is None and isinstance(target, Function):
        run, written = call.frame.run, parameters.named(target.node.args)
        optional = parameters.default_nodes(target.node.args)
        kinds = [
            type_hints.evaluate(run, target.scope, p.annotation)
            if p.annotation
            else external(_ANY[0])
            for p in written[owner.fields["is_method"] is TRUE :]
            if p.arg not in optional
        ]
        kinds = kinds[:1] if owner.fields["single"] is TRUE else kinds
    if isinstance(table, Seq):
        touch(call.frame, None, table)
        table.items.append(Seq("tuple", [Seq("tuple", kinds or [UNKNOWN]), function]))


@model(f"{DISPATCHER}.__get__")
def _bind(call: Call) -> Value:
    owner, receiver = call.arg(0), call.arg(1)
    binds = isinstance(owner, Instance) and owner.fields["is_method"] is TRUE
    return Partial(owner, [receiver], {}, "method") if binds and not is_none(receiver) else owner


@model(f"{DISPATCHER}.__call__")
def _call(call: Call) -> Value:
    owner, site = call.arg(0), call.with_args(call.args[1:])
    table = owner.fields.get("table") if isinstance(owner, Instance) else None
    if not isinstance(owner, Instance) or not isinstance(table, Seq):
        return calls.unfollowed(site)
    skipped = int(owner.fields["is_method"] is TRUE)
    given = site.args[skipped:][: 1 if owner.fields["single"] is TRUE else None]
    union = next((value for value in given if isinstance(value, Union)), None)
    if union is not None:
        return calls.each(
            call.frame.run,
            union,
            lambda option: _call(call.with_args([option if v is union else v for v in call.args])),
        )
    fitting: list[tuple[list[Value], Value]] = []
    possible: list[tuple[list[Value], Value]] = []
    for row in table.items:
        assert isinstance(row, Seq) and isinstance(row.items[0], Seq)
        kinds, function = row.items[0].items, row.items[1]
        verdicts = {_fits(value, kind) for value, kind in zip(given, kinds, strict=False)}
        if False not in verdicts and (len(kinds) == len(given) or site.open):
            (fitting if verdicts == {True} else possible).append((kinds, function))
    best = [row for row in fitting if all(_refines(row[0], other) for other, _ in fitting)]
    chosen = best[-1][1] if best else UNKNOWN if fitting else owner.fields["default"]
    if not possible:
        return calls.call(chosen, site)
    return _each_possible(site, skipped, possible, chosen)


def _each_possible(
    site: Call, skipped: int, rows: list[tuple[list[Value], Value]], otherwise: Value
) -> Value:
    """Follow the implementations for the project's classes, where an argument may be of one."""
    run = site.frame.run
    before = run.context
    if before.trace is None:
        return probable_result(site.values)
    run.doubt(Confidence.MAYBE)
    results = []
    for kinds, function in rows:
        args = list(site.args)
        for position, kind in enumerate(kinds[: len(args) - skipped], skipped):
            if _fits(args[position], kind) is None:
                if not isinstance(kind, Class) or not isinstance(
                    args[position], (Unknown, Instance)
                ):
                    break
                args[position] = type_hints.synthetic_instance(run, kind)
        else:
            results.append(calls.call(function, site.with_args(args)))
    if not any(isinstance(value, Tracer) for value in site.args[skipped : skipped + 1]):
        results.append(calls.call(otherwise, site))
    run.context = before
    return join_all([*results, probable_result(site.values)])


def _fits(value: Value, kind: Value) -> bool | None:
    if isinstance(kind, External) and kind.name in _ANY:
        return True
    return None if isinstance(value, Dict) and value.frozen else is_instance(value, kind)


def _refines(kinds: list[Value], others: list[Value]) -> bool:
    """Whether one signature is at least as specific as another."""
    return all(
        other in getattr(kind, "mro", [kind])
        or (isinstance(other, External) and other.name in _ANY)
        for kind, other in zip(kinds, others, strict=False)
    )
