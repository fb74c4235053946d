"""Enums, whose members are known by name and by value."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import constant, key_of
from jaxlint.engine.semantics.comparisons import require_hashable
from jaxlint.models.registry import BASES, external, under
from jaxlint.values import (
    UNKNOWN,
    Class,
    Const,
    Descriptor,
    Function,
    Instance,
    Native,
    Value,
    Wrap,
)


def _enum(frame: Frame, cls: Class) -> None:
    members = []
    for name, value in cls.attributes.items():
        if not name.startswith("_") and not isinstance(value, (Function, Descriptor, Wrap, Native)):
            member = Instance(
                cls, {"_name_": Const(name), "name": Const(name), "value": value}, cls.born
            )
            cls.attributes[name] = member
            members.append(member)
    integral = {external("enum.IntEnum"), external("enum.IntFlag"), external("builtins.int")}
    cls.traits.members, cls.traits.hashing = members, "identity"
    cls.traits.integral = not integral.isdisjoint(cls.mro)

    def by_value(call: Call) -> Value:
        wanted = key_of(call.arg(1))
        require_hashable(call.frame, call.node, call.arg(1), call.operand(1))
        return next(
            (m for m in members if m is call.arg(1) or constant(m.fields["value"], m) == wanted),
            UNKNOWN,
        )

    cls.attributes["__new__"] = Native(by_value)


BASES.update(dict.fromkeys(under("enum", "Enum IntEnum StrEnum Flag IntFlag"), _enum))
