"""Forgets the values that another module of the program replaces, at a time that is unknown."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Frame
from jaxlint.engine.core.heap import put
from jaxlint.project.index.summary import ANY_NAME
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


def forget_stores(frame: Frame, method: Value, receiver: Value) -> None:
    """A method may have run out of sight, and set the constant attributes that it assigns to."""
    if isinstance(method, Function) and isinstance(receiver, Instance):
        for node in ast.walk(method.code):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                default = getattr(receiver.cls, "attributes", {}).get(node.attr)
                if isinstance(receiver.fields.get(node.attr, default), Const):
                    put(frame, None, receiver, receiver.fields, node.attr, UNKNOWN)
