"""Forgets the values that another module of the program replaces, at a time that is unknown."""

from __future__ import annotations

from jaxlint.project.import_effects import ANY_NAME
from jaxlint.values import UNKNOWN, Class, Const, Dict, Function, Instance, Value


def forget(slots: dict[str, Value], name: str) -> None:
    """A computed name is taken for that of a setting, and not of a function or a module."""
    if name != ANY_NAME:
        slots[name] = UNKNOWN
    else:
        slots.update({key: UNKNOWN for key, value in slots.items() if isinstance(value, Const)})


def forget_member(owner: Value, name: str) -> None:
    if isinstance(owner, (Class, Function)):
        forget(owner.attributes, name)
    elif isinstance(owner, Instance):
        forget(owner.fields, name)
    elif isinstance(owner, Dict):
        forget(owner.entries, name)
