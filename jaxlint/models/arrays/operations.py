"""What operators and attributes do to arrays, and how a result comes to be traced."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxlint.engine.core import usage
from jaxlint.engine.core.exceptions import ancestors
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import as_traced, tracers_in, unknown_from
from jaxlint.models.arrays import donated, sequences, shapes
from jaxlint.models.registry import external, load, words
from jaxlint.models.releases import removed
from jaxlint.models.tables import jax_function
from jaxlint.values import (
    BOOL,
    DIFFERENTIATED,
    FORWARD_ONLY,
    INT,
    SIZE,
    STAGED,
    UNKNOWN,
    Array,
    Confidence,
    Const,
    DType,
    Host,
    Instance,
    Native,
    Operation,
    Origin,
    Partial,
    Seq,
    Shape,
    Site,
    Tracer,
    Union,
    Unknown,
    Value,
)

_NO_SOURCES: frozenset[Origin] = frozenset()
_BITWISE = (ast.BitAnd, ast.BitOr, ast.BitXor, ast.Invert)
_SPECIAL_METHODS = frozenset({"item", "tolist", "block_until_ready", "tobytes"})
_MEASURES = frozenset({"shape", "ndim", "size", "dtype", "itemsize", "nbytes"})
_NUMPY_METHODS = words(
    "all any argmax argmin argpartition argsort astype byteswap choose clip compress conj"
    " conjugate copy cumprod cumsum diagonal dot dump dumps fill flatten getfield item max mean"
    " min nonzero partition prod put ravel repeat reshape resize round searchsorted setfield"
    " setflags sort squeeze std sum swapaxes take to_device tobytes tofile tolist trace transpose"
    " var view"
)
# All that an array or its tracer has, besides the probed methods.
_ATTRIBUTES = (
    _SPECIAL_METHODS
    | _MEASURES
    | words("T mT at real imag flat sharding device devices aval weak_type __class__ __len__")
)


def derive(
    frame: Frame,
    node: ast.AST,
    name: str,
    operands: Sequence[Value],
    dtype: str | None = None,
    shape: Shape = None,
    *,
    stages: bool = True,
    differentiable: bool = True,
) -> Value:
    """The result of a JAX operation. One without a `name` is a Python operator."""
    context = frame.run.context
    if frame.run.has_donated and context.trace is None:
        donated.check_alive(frame, node, operands)
    if context.trace is None and not frame.run.leaked:
        return Array(False, dtype, shape, not name.startswith("jax.") and _are_guessed(operands))
    tracers: list[Tracer] = []
    known = True
    for operand in operands:
        if type(operand) is Tracer:
            tracers.append(operand)
        elif isinstance(operand, Seq):
            tracers += tracers_in(operand)
            known = known and not any(
                isinstance(v, Unknown) for v in (*operand.items, operand.rest)
            )
        elif not context.staging and isinstance(probable := as_traced(operand), Tracer):
            tracers.append(probable)
        elif not isinstance(operand, (Const, Host, Array)):
            known = known and not isinstance(operand, (Unknown, Union))
    staged = context.staging and stages
    if not tracers:
        if "." not in name and any(isinstance(v, Array) and v.guessed for v in operands):
            # What is annotated as an array may be NumPy's or a number, on which nothing is staged.
            return UNKNOWN
        if staged and context.trace is not None:
            op = Operation(Site(frame.scope.module.path, node), name, known)
            return Tracer(STAGED, context.trace, _NO_SOURCES, op, Confidence.OBSERVED, dtype, shape)
        return (
            Array(False, dtype, shape) if known or context.trace is None else unknown_from(operands)
        )
    first = tracers[0]
    kinds, trace, sources, origin, confidence = (
        first.kinds,
        first.trace,
        first.sources,
        first.op,
        first.confidence,
    )
    for tracer in tracers:
        if tracer.trace.finished:
            frame.use_leaked(node, tracer)
            return UNKNOWN
        if tracer is not first:
            kinds |= tracer.kinds
            trace = tracer.trace if tracer.trace.born > trace.born else trace
            sources = sources if tracer.sources <= sources else sources | tracer.sources
            origin = tracer.op if origin is None or (origin.static and tracer.op) else origin
            confidence = max(confidence, tracer.confidence)
    if not differentiable or dtype in ("bool", "int"):
        kinds &= ~(DIFFERENTIATED | FORWARD_ONLY)
    if context.staging:
        kinds |= STAGED
    if not kinds:
        return Array(False, dtype, shape)
    if (name and origin is None) or (not known and origin is not None and origin.static):
        origin = Operation(Site(frame.scope.module.path, node), name, False)
    if name and staged and (confidence >= Confidence.ASSUMED or _is_of_jax_alone(name)):
        confidence = Confidence.OBSERVED
    return Tracer(kinds, trace, sources, origin, confidence, dtype, shape)


def _is_of_jax_alone(name: str) -> bool:
    """Not so a subscript or a method, which stages nothing if its array is NumPy's after all."""
    return name != "indexing" and name.removeprefix("jax.Array.") not in _NUMPY_METHODS


def _are_guessed(operands: Sequence[Value]) -> bool:
    """Whether only annotations say that any of these is JAX's."""
    guessed = False
    for value in operands:
        if isinstance(value, Array) and not value.numpy:
            if not value.guessed:
                return False
            guessed = True
    return guessed


def result_of(call: Call, dtype: str | None = None) -> Value:
    """The array that a library's function computes from its arguments and from hidden state."""
    inputs = [tracer for value in call.values for tracer in tracers_in(value)]
    return derive(call.frame, call.node, call.name or "a library", [*inputs, UNKNOWN], dtype)


def operate(frame: Frame, node: ast.AST, op: ast.AST, operands: list[Value]) -> Value:
    if isinstance(operands[0], DType):
        same = shapes.same_dtype(operands[0], operands[1])
        return BOOL if same is None else Const(same == isinstance(op, ast.Eq))
    if type(operands[0]) is Seq or type(operands[-1]) is Seq:
        sequences.check_operands(frame, node, op, operands)
    comparison = isinstance(op, ast.cmpop)
    dtype = "bool" if comparison else _operator_dtype(frame, op, operands)
    if isinstance(op, ast.MatMult):
        shape = shapes.product(shapes.shape_of(operands[0]), shapes.shape_of(operands[1]))
    else:
        shape = shapes.broadcast(operands)
    for operand in operands:
        if type(operand) is Tracer or (isinstance(operand, Array) and not operand.numpy):
            # A concrete JAX array has made this a JAX operation, whatever else becomes static.
            name = "" if all(not isinstance(v, Array) or v.numpy for v in operands) else "operator"
            differentiable = not comparison and not isinstance(op, ast.FloorDiv)
            return derive(frame, node, name, operands, dtype, shape, differentiable=differentiable)
    if all(isinstance(operand, (Array, Const, Host, Seq)) for operand in operands):
        return Array(True, dtype, shape)
    return unknown_from(operands)


def attribute(frame: Frame, node: ast.AST, value: Array | Tracer, name: str) -> Value:
    shape = value.shape
    if type(value) is Tracer and value.opaque and _is_record(frame, node):
        return _dict_method(value, name)
    if name == "shape":
        if shape is None:
            return Seq("tuple", [], SIZE)
        return Seq("tuple", [SIZE if length is None else Const(length) for length in shape])
    if name in ("ndim", "size"):
        number = shapes.size(shape) if name == "size" else None if shape is None else len(shape)
        return SIZE if number is None else Const(number)
    if name == "dtype":
        return DType(value.dtype)
    if name in ("device_buffer", "device_buffers") and not getattr(value, "numpy", False):
        removed.check_member(frame, node, value, name)
    if name in ("itemsize", "nbytes"):
        return INT
    numpy = isinstance(value, Array) and value.numpy
    if name in ("T", "mT", "real", "imag"):
        shape = shape[::-1] if shape and name == "T" else None if name == "mT" else shape
        dtype = value.dtype if name.endswith("T") else shapes.real_part(value.dtype)
        if numpy:
            return Array(True, dtype, shape)
        if (
            isinstance(value, Array)
            and frame.run.context.staging
            and not (shape and len(shape) > 1)
        ):
            return UNKNOWN
        return derive(frame, node, f"jax.Array.{name}", [value], dtype, shape)
    if numpy and name not in _NUMPY_METHODS:
        return UNKNOWN
    if numpy:
        load("numpy")
        return Partial(external(f"numpy.ndarray.{name}"), [value], {}, "method")
    if name == "copy" and type(value) is Tracer and value.opaque:
        return Native(lambda call: value.like(value.dtype, value.shape, opaque=True))
    load("jax")
    if name == "device" and not (type(value) is Tracer and value.opaque):
        return Instance(external("jax.Array.device"), {"array": value}, frame.run.clock)
    if name in _SPECIAL_METHODS or jax_function(f"jax.Array.{name}") is not None:
        return Partial(external(f"jax.Array.{name}"), [value], {}, "method")
    if type(value) is Tracer and value.opaque:
        return _dict_method(value, name)
    if name not in _ATTRIBUTES and not getattr(value, "guessed", False):
        # Code that serves several libraries may try one's attribute first.
        frame.run.throw(ancestors("AttributeError"))
    return unknown_from([value])


def _is_record(frame: Frame, node: ast.AST) -> bool:
    """Whether the variable that an attribute is read from also has one that arrays lack."""
    variable = getattr(getattr(node, "value", None), "id", None)
    if frame.function is None or variable is None or getattr(node, "attr", "") in _MEASURES:
        return False
    load("jax")
    return any(
        name not in _ATTRIBUTES and jax_function(f"jax.Array.{name}") is None
        for name in usage.attributes(frame.function, variable)
    )


def _dict_method(tree: Tracer, name: str) -> Value:
    """An attribute of a pytree whose type is unknown. Any other may well be a static field."""
    part = tree.as_tree()
    if name == "values":
        return Native(lambda call: Seq("iter", [], part))
    if name == "items":
        return Native(lambda call: Seq("iter", [], Seq("tuple", [UNKNOWN, part])))
    return UNKNOWN


def _operator_dtype(frame: Frame, op: ast.AST, operands: list[Value]) -> str | None:
    if isinstance(op, ast.Div):
        dtype = shapes.promoted(operands)
        return dtype if dtype == "float" else "float"
    if isinstance(op, (ast.LShift, ast.RShift)):
        return "int"
    dtype = shapes.promoted(operands)
    if dtype is None and isinstance(op, (ast.BitAnd, ast.BitOr)):
        # Whatever is combined logically with a mask is most likely a mask.
        is_a_mask = any(shapes.dtype_of(v) == "bool" for v in operands)
        frame.run.types_unsure |= is_a_mask
        return "bool" if is_a_mask else None
    if dtype == "bool" and not isinstance(op, (*_BITWISE, ast.Mult, ast.Add)):
        return None
    return dtype
