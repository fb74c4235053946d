"""`donate_argnums`: after the call, the variable or field that was passed holds dead arrays.

Arrays have no identity here, so their other names go unnoticed. Those of a container do not.
"""

from __future__ import annotations

import ast

from jaxlint.engine.core import heap
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import tracers_in
from jaxlint.events import Argument
from jaxlint.models.arrays.donated import DeletedArray, DeletedTree, check_alive
from jaxlint.models.tracing import statics
from jaxlint.models.tracing.pytrees import leaves, map_tree
from jaxlint.project.index.summary import dotted
from jaxlint.values import Array, Dict, Instance, Tracer, Unknown, Value, Wrap

_READERS = frozenset({"incremental_update", "apply_updates", "global_norm"})


def check_arguments(call: Call, arguments: list[Argument], result: Value) -> None:
    """Report a dead array among the traced arguments of a call."""
    read = {origin.passed for tracer in tracers_in(result, True) for origin in tracer.sources}
    for argument in arguments:
        found = leaves(call.frame, call.node, argument.value).values() if argument.traced else ()
        for leaf in found:
            if isinstance(leaf, (DeletedArray, DeletedTree)):
                check_alive(call.frame, call.node, [leaf], leaf in read)
                return


def check_handed_on(call: Call) -> None:
    """Report a dead array in a tree that is given to a library's function."""
    trees = (value for value in call.values if isinstance(value, (Dict, Instance)))
    found = (leaf for tree in trees for leaf in leaves(call.frame, call.node, tree).values())
    check_alive(call.frame, call.node, found, call.word in _READERS)


def donate(wrap: Wrap, call: Call, arguments: list[Argument], result: Value) -> None:
    """`result` is still made of tracers, which tell what each output was computed from."""
    declared = statics.declared(wrap, "donate_argnums", "donate_argnames")
    frame, site = call.frame, call.frame.site(call.node)
    outputs = [v for v in leaves(frame, call.node, result).values() if isinstance(v, Tracer)]

    def deleted(leaf: Value, path: str) -> Value:
        if isinstance(leaf, Unknown):
            return DeletedTree(site)
        if not isinstance(leaf, Array) or leaf.numpy:
            return leaf
        # A buffer is taken only if an output can use it.
        heirs = [t for t in outputs if any(origin.passed is leaf for origin in t.sources)]
        is_known = leaf.shape is not None and None not in leaf.shape and leaf.dtype is not None
        is_sure = is_known and any((t.shape, t.dtype) == (leaf.shape, leaf.dtype) for t in heirs)
        return DeletedArray(
            leaf, site, is_sure and not leaf.guessed and not frame.run.structure_unsure
        )

    for argument in arguments:
        is_donated = declared.covers(argument.position, argument.name, len(call.args))
        if "nnx" in wrap.transform and not isinstance(argument.value, Array):
            # NNX puts new arrays into the objects that it was given.
            continue
        if is_donated and argument.traced and (place := _place(frame, argument.node)):
            owner, slots, name = place
            if slots.get(name) is argument.value:
                frame.run.has_donated = True
                events = len(frame.run.events)
                dead = map_tree(frame, call.node, argument.value, deleted)
                # That ran the constructors of the tree's classes, which the program does not.
                del frame.run.events[events:]
                if not isinstance(argument.value, (Array, Unknown)):
                    aliases = [n for n, v in frame.scope.vars.items() if v is argument.value]
                    frame.scope.vars.update(dict.fromkeys(aliases, dead))
                if owner is None:
                    slots[name] = dead
                else:
                    heap.put(frame, None, owner, slots, name, dead)


def _place(
    frame: Frame, node: ast.AST | None
) -> tuple[Instance | None, dict[str, Value], str] | None:
    if isinstance(node, ast.Name):
        return None, frame.scope.vars, node.id
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        owner = frame.scope.vars.get(dotted(node.value))
        return (owner, owner.fields, node.attr) if isinstance(owner, Instance) else None
    return None
