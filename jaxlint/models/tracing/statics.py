"""Static arguments: reading their declarations, and judging the values passed to them."""

from __future__ import annotations

from typing import NamedTuple

from jaxlint.engine.core.frame import Frame
from jaxlint.engine.core.lattice import MAX_NESTING, constant, is_none
from jaxlint.engine.semantics import parameters
from jaxlint.events import BadWrap, Flaw
from jaxlint.models.python import type_hints
from jaxlint.models.python.records import fields_of
from jaxlint.models.python.signatures import underlying
from jaxlint.models.registry import PLAIN_RECORDS
from jaxlint.models.tracing.pytrees import is_module_method
from jaxlint.models.tracing.transform_spec import TRANSFORMS
from jaxlint.values import (
    UNKNOWN,
    Array,
    Class,
    Dict,
    External,
    Function,
    Hashing,
    Instance,
    Partial,
    Seq,
    Tracer,
    Union,
    Value,
    Wrap,
)


class Declared(NamedTuple):
    """The arguments that an option such as `static_argnums` selects."""

    numbers: frozenset[int] = frozenset()
    names: frozenset[str] = frozenset()
    # The declaration cannot be read, so any argument may be among them.
    unsure: bool = False

    def covers(self, position: int | None, name: str, count: int) -> bool:
        if position is None:
            return name in self.names
        return position in self.numbers or position - count in self.numbers


def listed(value: Value | None) -> tuple[object, ...] | None:
    """The items of a declaration that may be one item or several; None if it is unknown."""
    if value is None or is_none(value):
        return ()
    items = constant(value)
    return items if isinstance(items, tuple) else None if items is None else (items,)


def declared(wrap: Wrap, numbers_option: str, names_option: str = "") -> Declared:
    """Read a pair of options. If only one of them is given, the other is inferred from it."""
    given_numbers, given_names = (wrap.options.get(o) for o in (numbers_option, names_option))
    numbers, names = listed(given_numbers), listed(given_names)
    if numbers is None or names is None or "**" in wrap.options:
        return Declared(unsure=True)
    positions = {n for n in numbers if isinstance(n, int)}
    keywords = {n for n in names if isinstance(n, str)}
    both = all(v is not None and not is_none(v) for v in (given_numbers, given_names))
    if names_option and not both:
        keywords |= {name for index, name in enumerate(wrap.names) if index in positions}
        positions |= {index for index, name in enumerate(wrap.names) if name in names}
    # Without a signature, there is no telling how one kind of declaration maps to the other.
    unsure = "unknown signature" in wrap.options and bool(positions or keywords) and not both
    return Declared(
        frozenset(positions), frozenset(keywords), unsure or "misdeclared" in wrap.options
    )


def annotated_static(frame: Frame, function: Function | None) -> list[str]:
    """The parameters that are annotated `Static`."""
    if function is None:
        return []
    return [
        parameter.arg
        for parameter in parameters.named(function.node.args)
        if parameter.annotation is not None
        and type_hints.is_static(
            type_hints.evaluate(frame.run, function.scope, parameter.annotation)
        )
    ]


def check_declarations(frame: Frame, wrap: Wrap) -> None:
    """Report what `jit` refuses as soon as it wraps a function."""

    def report(flaw: Flaw, option: str, subject: object, raises: str) -> None:
        shown = subject if isinstance(subject, (str, int)) else repr(subject)
        frame.emit(wrap.site.node, BadWrap(wrap, flaw, option, shown, raises))

    function, skipped, _ = underlying(wrap.inner)
    for option in ("static_argnums", "static_argnames", "donate_argnums", "donate_argnames"):
        wanted = int if option.endswith("nums") else str
        for item in listed(wrap.options.get(option)) or ():
            if not isinstance(item, wanted):
                report(Flaw.WRONG_TYPE, option, item, "TypeError")
                wrap.options["misdeclared"] = UNKNOWN
            elif isinstance(function, Function) and not _has_parameter(
                wrap, function, skipped, item
            ):
                report(Flaw.NO_SUCH_PARAMETER, option, item, "ValueError")
                if option.startswith("static"):
                    # Some parameter was meant, so what follows from tracing it is an echo.
                    wrap.options["misdeclared"] = UNKNOWN
    static = declared(wrap, "static_argnums", "static_argnames")
    donated = declared(wrap, "donate_argnums", "donate_argnames")
    for name in sorted(static.names & donated.names):
        report(Flaw.DONATED, "static_argnames", name, "ValueError")


def _has_parameter(wrap: Wrap, function: Function, skipped: int, item: object) -> bool:
    written = function.node.args
    if isinstance(item, int):
        count = len(wrap.names)
        return written.vararg is not None or -count <= item < count
    only_positional = [parameter.arg for parameter in written.posonlyargs]
    if item in only_positional or (written.vararg is not None and item == written.vararg.arg):
        return False
    free = parameters.positional_names(written)[skipped:] + [p.arg for p in written.kwonlyargs]
    return written.kwarg is not None or item in free


def is_hashable(value: Value) -> bool:
    """False if the value is known to be unhashable on some path."""
    options = value.options if isinstance(value, Union) else (value,)
    return not any(map(unhashable_part, options))


def unhashable_part(value: Value, path: str = "") -> tuple[Value, str] | None:
    """The part of a value that cannot be hashed, and the way to it."""
    if path.count(".") + path.count("[") > MAX_NESTING:
        return None
    if isinstance(value, Array):
        is_scalar = value.numpy and not value.shape and not value.constructed
        return None if is_scalar else (value, path)
    if isinstance(value, Tracer) or (isinstance(value, Dict) and not value.frozen):
        return value, path
    parts: dict[str, Value] = {}
    if isinstance(value, Seq):
        if value.type in ("list", "set"):
            return value, path
        if value.type == "tuple":
            parts = {f"[{index}]": item for index, item in enumerate(value.items)}
    elif isinstance(value, Partial) and is_module_method(value):
        parts = {".__self__": value.args[0]}
    elif isinstance(value, Wrap) and TRANSFORMS[value.transform].leaves is not None:
        parts = {".__wrapped__": value.inner}
    elif isinstance(value, Instance):
        rule = hashing(value)
        if rule == "none":
            return value, path
        if rule == "fields":
            fields = fields_of(_hashed_as(value.cls))
            left_out = {"hash", "compare", "eq"}
            hashed = [n for n, f in fields.items() if left_out.isdisjoint(f.options)]
            parts = {f".{n}": value.fields[n] for n in hashed if n in value.fields}
    found = (unhashable_part(part, path + step) for step, part in parts.items())
    return next((culprit for culprit in found if culprit is not None), None)


def _hashed_as(cls: Class | External) -> Class | External:
    """The record whose `__hash__` a class has. One made with `eq=False` inherits its base's."""
    bases = (base for base in getattr(cls, "mro", ()) if isinstance(base, Class))
    return next((base for base in bases if base.traits.hashing == "fields"), cls)


def hashing(instance: Instance) -> Hashing:
    cls = instance.cls
    if not isinstance(cls, Class):
        return "none" if cls.name in PLAIN_RECORDS else "own"
    if cls.inherited(lambda traits: traits.unseen):
        return "own"
    for base in cls.mro:
        if isinstance(base, Class):
            if "__hash__" in base.attributes:
                return "none" if is_none(base.attributes["__hash__"]) else "own"
            rule = base.traits.hashing
            if "__eq__" in base.attributes and rule != "fields":
                return "none"
            if rule and (rule != "identity" or base.traits.members is not None):
                return rule
    return "identity"
