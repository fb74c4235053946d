"""Indexing arrays, assigning to their items, and `.at[...]`."""

from __future__ import annotations

import ast

from jaxlint.engine.core import usage
from jaxlint.engine.core.exceptions import ARRAY_ERROR, INTEGER_ERROR, MASK_ERROR
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import first_tracer, gathered, host_type, without_none
from jaxlint.engine.semantics.conditions import as_array
from jaxlint.events import DynamicShape, ItemAssigned, Use
from jaxlint.models.arrays import sequences, shapes
from jaxlint.models.arrays.operations import derive
from jaxlint.project.consulted import all_of
from jaxlint.values import (
    ABSTRACT,
    UNKNOWN,
    Array,
    Confidence,
    Const,
    Host,
    Indexable,
    Native,
    Seq,
    Slice,
    Tracer,
    Unknown,
    Value,
)


class At(Indexable):
    """`x.at`, and then `x.at[index]`."""

    __slots__ = ("array", "index")

    def __init__(self, array: Array | Tracer, index: Value | None = None) -> None:
        self.array = array
        self.index = index

    def method(self, name: str) -> Value:
        array, index = self.array, self.index
        if index is None or (isinstance(array, Array) and array.numpy):
            return UNKNOWN

        def update(call: Call) -> Value:
            shape = shapes.indexed(array.shape, index) if name == "get" else array.shape
            operands = [array, index, *call.args]
            return derive(
                call.frame, call.node, f"jax.Array.at.{name}", operands, array.dtype, shape
            )

        return Native(update)


def subscript(
    frame: Frame, node: ast.AST, value: Array | Tracer | Indexable, index: Value
) -> Value:
    if isinstance(index, Seq):
        sequences.check_index(frame, node, getattr(value, "array", value), index)
    if isinstance(value, At):
        _check_device_index(frame, node, index)
        return At(value.array, index)
    assert isinstance(value, (Array, Tracer))
    shape = shapes.indexed(value.shape, index)
    if isinstance(value, Array) and value.numpy:
        if not _check_host_index(frame, node, index):
            return Array(True, value.dtype, shape)
    elif host_type(index) == "str":
        # No JAX array takes a key, so what was taken for one is a dict.
        return value.as_tree() if isinstance(value, Tracer) else UNKNOWN
    elif isinstance(value, Tracer) and value.opaque and isinstance(index, (Const, Host, Unknown)):
        # It may be a dict or a list, so no JAX operation need have happened.
        return value.as_tree()
    else:
        _check_device_index(frame, node, index)
    whole = isinstance(index, Slice) or (isinstance(index, Const) and index.value is Ellipsis)
    if (
        whole
        and isinstance(value, Array)
        and shape in (None, value.shape)
        and frame.run.context.staging
    ):
        # JAX may hand back the array itself.
        return UNKNOWN
    result = derive(frame, node, "indexing", [value, index], value.dtype, shape)
    if isinstance(result, Tracer) and isinstance(value, Tracer) and isinstance(index, Slice):
        result.opaque = value.opaque
    return result


def store(
    frame: Frame, node: ast.Subscript, target: Array | Tracer, index: Value, value: Value
) -> None:
    if isinstance(target, Array) and target.numpy:
        tracer = first_tracer(value) if isinstance(value, (Tracer, Seq)) else None
        if not _check_host_index(frame, node, index) and tracer is not None:
            single = shapes.indexed(target.shape, index) == ()
            frame.need(node, tracer, Use.NUMPY_STORE, None, "ValueError" if single else ARRAY_ERROR)
        return
    if host_type(index) == "str":
        return
    event = ItemAssigned(target)
    if isinstance(target, Array):
        event.confidence = Confidence.LATENT if target.guessed else Confidence.OBSERVED
    elif not target.opaque or host_type(index) == "int" or isinstance(index, (Slice, Tracer, Seq)):
        fits_a_list = isinstance(index, (Const, Host, Slice))
        event.confidence = (as_array(target) if fits_a_list else target).confidence
        if target.opaque and isinstance(index, Tracer):
            # Only its index says that it is no dict.
            event.confidence = min(event.confidence, index.confidence)
        if _may_be_a_reference(frame, node, target):
            event.confidence = min(event.confidence, Confidence.LATENT)
    else:
        return
    if event.confidence >= Confidence.ASSUMED or not _holds_kernels(frame):
        frame.emit(node, event, target if isinstance(target, Tracer) else None)


def _holds_kernels(frame: Frame) -> bool:
    """In a module that imports Pallas, what is not surely an array and is written to is a Ref."""
    path = frame.scope.module.path
    frame.run.project.consult([all_of(path)])
    imports = frame.run.index.graph.summary(path).imports
    return any("pallas" in (*module.split("."), *names) for module, _, names in imports)


def _may_be_a_reference(frame: Frame, node: ast.Subscript, target: Tracer) -> bool:
    """Whether an argument that could not be seen is used, or may have been made, as a `jax.Ref`."""
    unseen = (o for o in target.sources if o.tracer is target and isinstance(o.passed, Unknown))
    if frame.function is None or next(unseen, None) is None:
        return False
    paths = {frame.scope.module.path, *(a.call.path for a in frame.run.stack if a.call)}
    frame.run.project.consult(map(all_of, paths))
    summaries = map(frame.run.index.graph.summary, paths)
    names = (n for one in summaries for d in one.definitions.values() for n in d.references)
    return usage.dereferences(frame.function, getattr(node.value, "id", "")) or any(
        name.rpartition(".")[2] == "new_ref" for name in names
    )


def _parts(node: ast.AST, index: Value) -> list[tuple[ast.AST | None, Value]]:
    """The components of an index, each with its expression where that can be told."""
    written = node.slice if isinstance(node, ast.Subscript) else None
    if not (isinstance(index, Seq) and index.type == "tuple"):
        return [(written, without_none(index))]
    values = index.members
    if isinstance(written, ast.Tuple) and len(written.elts) == len(values):
        return list(zip(written.elts, values, strict=True))
    return [(written, value) for value in values]


def _check_bounds(
    frame: Frame, node: ast.AST, written: ast.AST | None, part: Slice, raises: str
) -> bool:
    """Report a traced bound of a slice, and tell whether there was one."""
    for field, bound in zip(("lower", "upper", "step"), part.parts, strict=True):
        tracer = first_tracer(bound, ABSTRACT)
        if tracer is not None:
            operand = getattr(written, field, written)
            frame.need(node, gathered(tracer, part.parts), Use.SLICE_BOUND, operand, raises)
            return True
    return False


def check_mask(frame: Frame, node: ast.AST, index: Value) -> None:
    if not any(isinstance(part, Slice) for _, part in _parts(node, index)):
        _check_device_index(frame, node, index)


def _check_device_index(frame: Frame, node: ast.AST, index: Value) -> None:
    for written, part in _parts(node, index):
        if isinstance(part, Slice):
            if _check_bounds(frame, node, written, part, "IndexError"):
                return
        elif isinstance(part, Tracer) and part.dtype == "bool" and part.kinds & ABSTRACT:
            frame.emit(node, DynamicShape(part, written, MASK_ERROR), part)
            return


def _check_host_index(frame: Frame, node: ast.AST, index: Value) -> bool:
    """Report a tracer in the index of a NumPy array, and tell whether there was one."""
    for written, part in _parts(node, index):
        if isinstance(part, Slice):
            if _check_bounds(frame, node, written, part, INTEGER_ERROR):
                return True
        elif (tracer := first_tracer(part, ABSTRACT)) is not None:
            frame.need(node, tracer, Use.ARRAY_INDEX, written, ARRAY_ERROR)
            return True
    return False
