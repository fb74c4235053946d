"""JAX's array functions and array methods, as the probed table describes them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.engine.core import usage
from jaxlint.engine.core.exceptions import CONCRETIZATION_ERROR
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import first_tracer, host_type, is_none, unknown_from
from jaxlint.engine.semantics import calls
from jaxlint.engine.semantics.conditions import as_array
from jaxlint.events import DynamicShape, Use
from jaxlint.models.arrays import guarded_branches, precision, sequences, shapes
from jaxlint.models.arrays.donated import DeletedArray
from jaxlint.models.arrays.operations import derive
from jaxlint.models.registry import (
    ALIASES,
    CONSTANTS,
    MODULES,
    family,
    under,
    words,
)
from jaxlint.models.releases import removed
from jaxlint.models.tables import JaxFunction, jax_function
from jaxlint.project.nodes import last_name
from jaxlint.values import (
    ABSTRACT,
    DIFFERENTIATED,
    FLOAT,
    NONE,
    UNKNOWN,
    Array,
    Const,
    Seq,
    Shape,
    Tracer,
    Union,
    Unknown,
    Value,
)

SCALAR_TYPES = (
    "bool bool_ int_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float_ float16 bfloat16"
    " float32 float64 complex64 complex128 single double"
)

# A first parameter by one of these names is the data, not a key, a condition or a formula.
_DATA_PARAMETERS = frozenset(
    {"self", "a", "x", "m", "A", "operand", "arr", "array", "arrays", "tup"}
)

_CHOOSERS = {"choice": "p", "copysign": "x2", "compress": "condition", "extract": "condition"}
# Each result of these is computed from one argument, and from the shapes of the others.
_EACH_BY_ITSELF = words("meshgrid broadcast_arrays ix_ atleast_1d atleast_2d atleast_3d")
# Methods that hardly anything but an array has, or that do take data.
_ARRAYS_ALONE = words("reshape astype swapaxes dot clip take searchsorted repeat")
_WIDE_BY_DEFAULT = words("zeros ones eye normal uniform")
_REARRANGING = words("triu tril rot90 fliplr flipud swapaxes")
_COLLECTIVES = words("psum pmean psum_scatter")
_FOURIER = words("fft ifft fft2 ifft2 fftn ifftn rfft")
# These keep the width of a float, and keep a complex number complex.
_ANALYTIC = words("exp log sin cos tanh sqrt sum mean relu gelu silu sigmoid")
_PROBED_ON_FLOATS = ("jax.numpy.", "jax.lax.", "jax.Array.", "numpy.")
_FLOAT_MAKERS = words("zeros ones empty eye identity linspace logspace interp")
_DTYPE_PARAMETERS = ("dtype", "new_dtype", "preferred_element_type")

MODULES.update(("jax", "jax.experimental"))
ALIASES.update({"jax.numpy.ndarray": "jax.Array", "jaxtyping.Array": "jax.Array"})
CONSTANTS.update(dict.fromkeys(under("jax.numpy", "pi e inf nan euler_gamma"), FLOAT))
CONSTANTS["jax.numpy.newaxis"] = NONE
CONSTANTS["jax.numpy.__name__"] = Const("jax.numpy")


@family(*under("jax", "numpy lax nn random ops image scipy Array"))
def apply(call: Call) -> Value:
    row = jax_function(call.name, call.frame.run.jax_version)
    if row is None:
        return calls.unfollowed(call)
    if call.name.startswith("jax.Array."):
        _check_keywords(call)
        if _may_be_another_method(call, row):
            return unknown_from(call.values)
    check(call, row)
    return result(call, row)


def _check_keywords(call: Call) -> None:
    if isinstance(array := call.arg(0), (Array, Tracer)):
        for keyword in getattr(call.node, "keywords", ()):
            removed.check_member(call.frame, keyword, array, f"{call.word}({keyword.arg}=)")


def _may_be_another_method(call: Call, row: JaxFunction) -> bool:
    """Whether a pytree of unknown type is given an array, as in `model.mean(x)`.

    An array's method of that name takes an axis, a count or a mode there, and no data.
    """
    receiver, given = call.arg(0), [v for v in call.args[1:] if isinstance(v, Tracer)]
    if not isinstance(receiver, Tracer) or not receiver.opaque or not given:
        return False
    if call.word in _ARRAYS_ALONE:
        return False
    function, variable = call.frame.function, getattr(call.operand(0), "id", "")
    if function is not None and (
        usage.is_operand(function, variable) or "shape" in usage.attributes(function, variable)
    ):
        return False
    spelt = (last_name(call.operand(position)) for position in range(1, len(call.args)))
    is_named = not set(row.parameters).isdisjoint(spelt)
    return not is_named and not all(v.dtype == "int" and v.shape == () for v in given)


def check(call: Call, row: JaxFunction) -> None:
    """Report a tracer that the function cannot take, and other arguments that it refuses."""
    sequences.check_arguments(call, row)
    precision.check(call, _argument(call, row, "dtype"))
    if call.word == "select" and call.name.startswith("jax.lax."):
        guarded_branches.check(call)
    if call.frame.run.context.trace is not None:
        _check_concrete(call, row)
        check_dtype(call, row)
        if row.dynamic:
            _check_dynamic(call, row)


def check_against_table(call: Call) -> None:
    """The same, for a function that has a model of its own."""
    if (row := jax_function(call.name, call.frame.run.jax_version)) is not None:
        check(call, row)


def describe(call: Call, row: JaxFunction) -> tuple[str | None, Shape]:
    """The dtype and the shape of a function's result."""
    name = call.word
    return _dtype(call, row, name), None if row.result == "tuple" else _shape(call, row, name)


def result(call: Call, row: JaxFunction) -> Value:
    """What a function returns, given that it does not raise."""
    kind = row.result
    if not kind and not any(_argument(call, row, flag) for flag in row.result_flags):
        kind = row.usual_result
    if call.word.startswith("atleast_") and not call.open:
        kind = "array" if len(call.args) == 1 else "tuple"
    if kind not in ("array", "tuple"):
        return UNKNOWN
    name = call.word
    operands = call.values
    first = operands[0] if operands else NONE
    # A no-op can return a concrete JAX array as it is, though it stages anything else.
    may_pass = isinstance(first, (Unknown, Union)) or (isinstance(first, Array) and not first.numpy)
    stages = row.stages or (row.stages_host and not may_pass)
    if not stages and call.frame.run.context.staging and not any(map(first_tracer, operands)):
        keeps = (
            isinstance(first, Array)
            and not first.numpy
            and name == "asarray"
            and len(operands) == 1
        )
        return first if keeps else UNKNOWN
    staging = call.frame.run.context.staging
    if row.shape_only and isinstance(first, Tracer) and (first.trace.finished or not staging):
        operands = operands[1:]
    elif not staging and name in _EACH_BY_ITSELF and len(call.args) > 1 and not call.open:
        parts = [
            derive(call.frame, call.node, call.name, [v], shapes.dtype_of(v)) for v in call.args
        ]
        return call.frame.seq("tuple" if name == "ix_" else "list", parts)
    if row.shape_only and isinstance(first, DeletedArray):
        operands = operands[1:]
    value = derive(
        call.frame,
        call.node,
        call.name,
        operands,
        *describe(call, row),
        differentiable=row.differentiable and _has_a_slope(call, row),
    )
    return value if kind == "array" else Seq("tuple", [], value)


def _has_a_slope(call: Call, row: JaxFunction) -> bool:
    """Whether more is differentiated than a parameter that only chooses among the others."""
    chooser = _CHOOSERS.get(call.word)
    return chooser is None or any(
        first_tracer(value, DIFFERENTIATED)
        for name, _, value in _arguments(call, row)
        if name != chooser
    )


def _arguments(call: Call, row: JaxFunction) -> Iterator[tuple[str, int | None, Value]]:
    """Each argument, with its parameter's name and its position."""
    names = row.parameters
    variadic = names.index("*args") if "*args" in names else None
    for position, value in enumerate(call.args):
        if variadic is not None and position >= variadic:
            yield "*args", position, value
        elif position < len(names):
            yield names[position], position, value
    if call.rest is not None and variadic is not None:
        yield "*args", None, call.rest
    for name, value in call.kwargs.items():
        yield name, None, value


def _argument(call: Call, row: JaxFunction, name: str) -> Value | None:
    value = call.get(row.parameters.index(name) if name in row.parameters else None, name)
    return None if is_none(value) else value


def _check_concrete(call: Call, row: JaxFunction) -> None:
    for name, position, value in _arguments(call, row):
        if not isinstance(value, (Tracer, Seq, Union)):
            continue
        raises = row.concrete.get(name) or (CONCRETIZATION_ERROR if name == "axis" else None)
        if raises is None and isinstance(value, Tracer) and _is_count(value, name):
            raises = row.concrete_scalar.get(name)
        tracer = first_tracer(value, ABSTRACT) if raises else None
        if raises and tracer is not None:
            # What the analysis cannot see may be None, which is not traced.
            tracer = as_array(tracer) if name in ("axis", "axes") else tracer
            operand = _narrowest(call.operand(position, name), value, tracer)
            call.frame.need(call.node, tracer, Use.SHAPE, operand, raises, call.name, name)
            return


def check_dtype(call: Call, row: JaxFunction) -> None:
    """An unknown argument that serves as a dtype is one, and so cannot be traced."""
    for name, position, value in _arguments(call, row):
        if (
            name in _DTYPE_PARAMETERS
            and isinstance(value, Tracer)
            and value.opaque
            and any(origin.tracer is value and origin.whole for origin in value.sources)
        ):
            operand = call.operand(position, name)
            call.frame.need(
                call.node, as_array(value), Use.SHAPE, operand, "TypeError", call.name, name
            )


def _is_count(tracer: Tracer, parameter: str) -> bool:
    """Whether a tracer is a scalar. Integers given as `bins` are a count, and not edges."""
    return tracer.shape == () or (
        tracer.shape is None and (parameter, tracer.dtype) == ("bins", "int")
    )


def _narrowest(operand: ast.expr | None, value: Value, tracer: Tracer) -> ast.expr | None:
    """The element of a written tuple that holds the tracer."""
    written, items = getattr(operand, "elts", []), value.items if isinstance(value, Seq) else []
    if len(written) == len(items) and tracer in items:
        operand = written[items.index(tracer)]
    return operand


def _check_dynamic(call: Call, row: JaxFunction) -> None:
    if any(name and _argument(call, row, name) for name in (row.size, row.lifted_by)):
        return
    for name, position, value in _arguments(call, row):
        if name not in row.dynamic:
            continue
        tracer = first_tracer(value, ABSTRACT)
        if tracer is None and row.dynamic_on_numpy and isinstance(value, Array) and value.numpy:
            tracer = first_tracer(derive(call.frame, call.node, call.name, [value]), ABSTRACT)
        if tracer is not None:
            event = DynamicShape(
                tracer, call.operand(position, name), row.dynamic_raises, call.name, row.size
            )
            call.frame.emit(call.node, event, tracer)
            return


def _dtype(call: Call, row: JaxFunction, name: str) -> str | None:
    given = _argument(call, row, "dtype")
    if given is not None or name in ("astype", "convert_element_type", "view"):
        return shapes.named_dtype(given or call.get(1))
    if name in ("array", "asarray", "full", "arange"):
        return shapes.created_dtype(name, call)
    if name in _REARRANGING:
        return shapes.dtype_of(call.get(0))
    if name in _COLLECTIVES:
        return None
    if name in _WIDE_BY_DEFAULT and call.name.startswith("jax."):
        return shapes.WIDE_FLOAT
    if name in _FOURIER and call.name.startswith("jax.numpy.fft."):
        return shapes.COMPLEX
    if name in _ANALYTIC and len(call.values) == 1 and shapes.width_of(call.arg(0)):
        return shapes.dtype_of(call.arg(0))
    if name == "linspace" and all(host_type(end) in ("int", "float") for end in call.values):
        return shapes.WIDE_FLOAT if call.name.startswith("jax.") else "float"
    if row.dtype == "float" and not row.shape and call.name.startswith(_PROBED_ON_FLOATS):
        # It may well keep the dtype of its data.
        return "float" if shapes.dtype_of(call.get(0)) == "float" or name in _FLOAT_MAKERS else None
    if row.dtype in ("bool", "int", "float") and "weights" not in row.parameters:
        return row.dtype
    if row.shape != "broadcast" and _DATA_PARAMETERS.isdisjoint(row.parameters[:1]):
        return None
    if row.shape == "broadcast":
        operands = call.values
    else:
        others = (_argument(call, row, parameter) for parameter in row.promoting)
        operands = [call.arg(0, row.parameters[0]), *filter(None, others)]
    dtype = None if "preferred_element_type" in call.kwargs else shapes.promoted(operands)
    if row.dtype == "same":
        return shapes.real_part(dtype)
    return "float" if row.dtype == "numeric" and dtype == "float" else None


def _shape(call: Call, row: JaxFunction, name: str) -> Shape:
    if call.open:
        return None
    if row.shape == "broadcast":
        named = (v for key, v in call.kwargs.items() if key != "dtype" and not is_none(v))
        return shapes.broadcast([*call.args, *named]) if call.args else None
    if row.shape == "reduce":
        axis, keepdims = _argument(call, row, "axis"), _argument(call, row, "keepdims")
        return shapes.reduced(shapes.shape_of(call.get(0)), axis, keepdims)
    return shapes.created(name, call)
