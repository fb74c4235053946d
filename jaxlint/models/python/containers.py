"""The methods of lists, dicts and strings."""

from __future__ import annotations

from string import Formatter

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.heap import append, loosen, merge, set_entry, touch
from jaxlint.engine.core.lattice import (
    NO_KEY,
    constant,
    element,
    first_tracer,
    from_constant,
    host_type,
    join,
    key_of,
)
from jaxlint.engine.semantics import objects
from jaxlint.engine.semantics.expressions import extend
from jaxlint.engine.semantics.items import entry, iterate
from jaxlint.events import Use
from jaxlint.models.python.builtin_functions import dict_
from jaxlint.models.python.decorators import Cached
from jaxlint.models.registry import MODELS, external, family, model, under, words
from jaxlint.values import (
    BOOL,
    INT,
    NONE,
    STR,
    UNKNOWN,
    Const,
    Dict,
    Native,
    Partial,
    Seq,
    Shown,
    Tracer,
    Value,
)

_PURE_STRING_METHODS = words(
    "lower upper casefold strip lstrip rstrip startswith endswith replace split title capitalize"
)


def attribute(value: Value, name: str) -> Value:
    if isinstance(value, Cached):
        if name == "cache_clear":
            return Native(value.clear)
        return value.function if name == "__wrapped__" else UNKNOWN
    if isinstance(value, Partial):
        if value.kind != "method":
            return value.function if name == "func" else UNKNOWN
        return value.args[0] if name == "__self__" else STR if name == "__name__" else UNKNOWN
    kind = {Seq: "list", Dict: "dict"}.get(type(value)) or host_type(value)
    if kind == "str" or f"builtins.{kind}.{name}" in MODELS:
        return Partial(external(f"builtins.{kind}.{name}"), [value], {}, "method")
    return UNKNOWN


@model("builtins.list.append", "builtins.list.add", "builtins.list.extend", "builtins.list.insert")
def _grow(call: Call) -> Value:
    target = call.arg(0)
    if isinstance(target, Seq):
        if call.name.endswith("extend"):
            extend(call.frame, call.node, target, iterate(call.frame, call.node, call.arg(1)))
        else:
            append(call.frame, call.node, target, call.args[-1])
            if not call.name.endswith("append"):
                loosen(target)
    return NONE


@model(
    *under("builtins.list", "pop remove clear sort reverse update discard"),
    *under("builtins.list", "difference_update intersection_update symmetric_difference_update"),
)
def _disturb(call: Call) -> Value:
    target = call.arg(0)
    if not isinstance(target, Seq):
        return UNKNOWN
    certain = touch(call.frame, None, target)
    if call.word == "clear":
        target.items, target.rest = [], None if certain else UNKNOWN
        return NONE
    position = constant(call.get(1) or Const(-1))
    if call.name.endswith("pop") and certain and position in (0, -1) and target.items:
        return target.items.pop(position)
    # No old item is sure to be there after a removal.
    loosen(target, None if call.word in ("pop", "reverse", "sort") else UNKNOWN)
    return element(target) if call.name.endswith("pop") else NONE


@model("builtins.list.index", "builtins.list.count")
def _position(call: Call) -> Value:
    items, wanted = constant(call.arg(0)), constant(call.arg(1), NO_KEY)
    if call.name.endswith("index") and items is not None and wanted in items:
        return Const(items.index(wanted))
    return INT


@model("builtins.dict.keys", "builtins.dict.values", "builtins.dict.items")
def _view(call: Call) -> Value:
    table = call.arg(0)
    if not isinstance(table, Dict):
        return UNKNOWN

    def row(key: Value, value: Value) -> Value:
        if call.name.endswith("items"):
            return Seq("tuple", [key, value])
        return key if call.name.endswith("keys") else value

    if table.rest is not None:
        return call.frame.seq("view", [], row(UNKNOWN, element(table)))
    return call.frame.seq("view", [row(from_constant(k), v) for k, v in table.entries.items()])


@model("builtins.dict.get", "builtins.dict.pop", "builtins.dict.setdefault")
def _get(call: Call) -> Value:
    table, key = call.arg(0), call.arg(1)
    if not isinstance(table, Dict):
        return UNKNOWN
    found, default = entry(call.frame, call.node, table, key), call.get(2) or NONE
    present = key_of(key) in table.entries and (table.rest is None or len(call.args) < 3)
    result = default if found is None else found if present else join(found, default)
    if call.name.endswith("setdefault") and not present:
        set_entry(call.frame, call.node, table, key, result)
    elif call.name.endswith("pop") and found is not None:
        if touch(call.frame, None, table) and key_of(key) in table.entries:
            del table.entries[key_of(key)]
        else:
            table.rest = table.rest or UNKNOWN
    return result


@model("builtins.dict.update")
def _update(call: Call) -> Value:
    table = call.arg(0)
    if isinstance(table, Dict):
        merge(call.frame, call.node, table, dict_(call.with_args(call.args[1:])))
    return NONE


@model("builtins.dict.clear", "builtins.dict.popitem")
def _clear(call: Call) -> Value:
    table = call.arg(0)
    if isinstance(table, Dict):
        touch(call.frame, None, table)
        table.entries, table.rest = {}, UNKNOWN
    return UNKNOWN


@family("builtins.str")
def _string_method(call: Call) -> Value:
    name = call.word
    known = constant(Seq("tuple", call.args))
    if known and name in _PURE_STRING_METHODS and isinstance(known[0], str) and not call.open:
        try:
            result = getattr(known[0], name)(*known[1:])
        except (TypeError, ValueError):
            return UNKNOWN
        if isinstance(result, list):
            return call.frame.seq("list", [Const(part) for part in result])
        return STR if isinstance(result, str) and len(result) > 200 else Const(result)
    if name == "format":
        _fill_in(call)
        tracer = first_tracer(Seq("tuple", call.values))
        return STR if tracer is None else Shown(tracer)
    if name == "split":
        return call.frame.seq("list", [], STR)
    return BOOL if name.endswith("with") else STR if name in ("join", "lower", "upper") else UNKNOWN


def _fill_in(call: Call) -> None:
    """Read the attributes that a template names. A tracer takes no format specification."""
    template = constant(call.arg(0))
    try:
        parts = list(Formatter().parse(template)) if isinstance(template, str) else []
    except ValueError:
        return
    fields = [(field, spec, kind) for _, field, spec, kind in parts if field is not None]
    for automatic, (field, spec, conversion) in enumerate(fields):
        first, *attributes = field.split(".")
        position = automatic + 1 if not first else int(first) + 1 if first.isdecimal() else None
        value = call.arg(position, first)
        for name in attributes:
            value = UNKNOWN if "[" in name else objects.get(call.frame, call.node, value, name)
        if isinstance(value, Tracer) and spec and "{" not in spec and not conversion:
            operand = call.operand(position, first)
            call.frame.need(call.node, value, Use.FORMAT, operand, "TypeError")
            return
