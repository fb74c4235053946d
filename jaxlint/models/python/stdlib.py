"""Which standard modules are modelled, and the small models of types, copies and records."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.heap import put, touch
from jaxlint.engine.core.lattice import NO_KEY, key_of
from jaxlint.models.registry import ALIASES, CONSTANTS, PLAIN_RECORDS, made, model, under, words
from jaxlint.values import FALSE, UNKNOWN, Class, Descriptor, Dict, Function, Instance, Seq, Value

MODULES = words(
    "abc collections contextlib copy dataclasses enum functools inspect itertools math numbers"
    " operator os time types typing"
)

ALIASES["typing_extensions"] = "typing"
CONSTANTS["typing.TYPE_CHECKING"] = FALSE


@model("typing.cast")
def _cast(call: Call) -> Value:
    return call.arg(1)


@model("typing.NewType")
def _new_type(call: Call) -> Value:
    return call.arg(1)


@model("copy.copy", "builtins.list.copy", "builtins.dict.copy")
def copied(call: Call) -> Value:
    value = call.arg(0)
    if isinstance(value, Seq):
        return call.frame.seq(value.type, list(value.items), value.rest)
    if isinstance(value, Dict):
        return call.frame.dict(dict(value.entries), value.rest)
    if isinstance(value, Instance):
        return value.with_fields(dict(value.fields), call.frame.run.clock)
    return value


@model("copy.deepcopy")
def _deep_copy(call: Call) -> Value:
    twins: dict[Value, Value] = {}

    def copy(value: Value) -> Value:
        if value in twins or not isinstance(value, (Seq, Dict, Instance)):
            return twins.get(value, value)
        if isinstance(value, Instance) and key_of(value) is not NO_KEY:
            return value
        twin = twins[value] = copied(call.plain(value))
        if isinstance(twin, Instance):
            twin.fields = {name: copy(field) for name, field in twin.fields.items()}
        elif isinstance(twin, Dict):
            twin.entries = {key: copy(entry) for key, entry in twin.entries.items()}
        elif isinstance(twin, Seq):
            twin.items = [copy(item) for item in twin.items]
        if isinstance(twin, (Seq, Dict)):
            twin.rest = twin.rest and copy(twin.rest)
        return twin

    return copy(call.arg(0))


@model("collections.defaultdict")
def _default_dict(call: Call) -> Value:
    return call.frame.dict({}, UNKNOWN)


@model(
    *under("heapq", "heapify heappop heappush heappushpop heapreplace"),
    *under("bisect", "insort insort_left insort_right"),
    *under("operator", "delitem setitem"),
)
def _change_in_place(call: Call) -> Value:
    forget_contents(call.frame, call.arg(0))
    return UNKNOWN


def forget_contents(frame: Frame, container: Value) -> None:
    if isinstance(container, Seq):
        touch(frame, None, container)
        container.items, container.rest = [], UNKNOWN
    elif isinstance(container, Dict):
        touch(frame, None, container)
        container.entries, container.rest = {}, UNKNOWN


@model("types.SimpleNamespace", "argparse.Namespace")
def _namespace(call: Call) -> Value:
    return made(call, call.name, **call.kwargs)


@model("argparse.ArgumentParser")
def _parser(call: Call) -> Value:
    return made(call, call.name)


@model(*under("argparse.ArgumentParser", "parse_args parse_known_args"))
def _parse_arguments(call: Call) -> Value:
    given = call.get(2, "namespace")
    if isinstance(given, Instance):
        bases = (base for base in getattr(given.cls, "mro", ()) if isinstance(base, Class))
        shared = (item for base in bases for item in base.attributes.items())
        defaults = [name for name, value in shared if not isinstance(value, (Function, Descriptor))]
        for name in [*given.fields, *defaults]:
            put(call.frame, None, given, given.fields, name, UNKNOWN)
    else:
        given = made(call, "argparse.Namespace")
    return given if call.word == "parse_args" else call.frame.seq("tuple", [given, UNKNOWN])


PLAIN_RECORDS.update(("types.SimpleNamespace", "argparse.Namespace"))
