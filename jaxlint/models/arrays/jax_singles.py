"""JAX's array functions and methods that a row of the probed table cannot describe."""

from __future__ import annotations

from jaxlint.engine.core.exceptions import CONCRETIZATION_ERROR
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import first_tracer, unknown_from
from jaxlint.events import Use
from jaxlint.models.arrays import guarded_branches, operations, precision, shapes
from jaxlint.models.arrays.jax_functions import (
    SCALAR_TYPES,
    apply,
    check,
    check_against_table,
    result,
)
from jaxlint.models.arrays.operations import derive
from jaxlint.models.registry import (
    family,
    last_word,
    model,
    under,
)
from jaxlint.models.releases import removed
from jaxlint.models.tables import jax_function
from jaxlint.values import (
    ABSTRACT,
    BOOL,
    DIFFERENTIATED,
    INT,
    NUMBER,
    UNKNOWN,
    Array,
    Const,
    DType,
    Host,
    Instance,
    Native,
    Seq,
    Tracer,
    Unknown,
    Value,
)

_DTYPE_FAMILIES = {
    "bool": ("bool",),
    "bool_": ("bool",),
    "integer": ("int",),
    "floating": ("float",),
    "inexact": ("float",),
    "number": ("int", "float"),
}


@model("jax.Array.device.__call__")
def _call_device(call: Call) -> Value:
    device = call.arg(0)
    array = device.fields.get("array") if isinstance(device, Instance) else None
    if isinstance(array, (Array, Tracer)):
        removed.check_member(call.frame, call.node, array, "device()")
    return UNKNOWN


@model("jax.lax.sort_key_val")
def _sort_by_keys(call: Call) -> Value:
    """Both arguments decide the order, but each result has a slope only if its own one has."""
    together = apply(call)
    if not isinstance(together, Seq):
        return together
    given = [call.arg(0, "keys"), call.arg(1, "values")]
    results = [
        derive(
            call.frame,
            call.node,
            call.name,
            given,
            shapes.dtype_of(own),
            shapes.shape_of(own),
            differentiable=first_tracer(own, DIFFERENTIATED) is not None,
        )
        for own in given
    ]
    return Seq("tuple", results)


@model("jax.numpy.where")
def _where(call: Call) -> Value:
    if len(call.args) > 1 or "x" in call.kwargs or call.open:
        guarded_branches.check(call)
        arms = [call.arg(1, "x"), call.arg(2, "y")]
        dtype, shape = shapes.promoted(arms), shapes.broadcast([call.arg(0, "condition"), *arms])
        has_slope = call.open or any(first_tracer(arm, DIFFERENTIATED) for arm in arms)
        return derive(
            call.frame, call.node, call.name, call.values, dtype, shape, differentiable=has_slope
        )
    row = jax_function("jax.numpy.nonzero", call.frame.run.jax_version)
    if row is None:
        return UNKNOWN
    check(call, row)
    return result(call, row)


@model(*under("jax.numpy", SCALAR_TYPES))
def _scalar_type(call: Call) -> Value:
    dtype = shapes.named_dtype(Const(call.word))
    first = call.arg(0)
    precision.check(call, Const(call.word))
    if isinstance(first, (Array, Unknown)) and call.frame.run.context.staging:
        return UNKNOWN
    shape = shapes.shape_of(first)
    return derive(
        call.frame, call.node, call.name, call.args, dtype, shape, differentiable=dtype == "float"
    )


@model(
    *(f"{module}.{name}" for module in ("jax.numpy", "numpy") for name in ("shape", "ndim", "size"))
)
def _measure(call: Call) -> Value:
    value, name = call.arg(0), call.word
    if len(call.values) > 1:
        check_against_table(call)
    array = (
        value if isinstance(value, (Tracer, Array)) else Array(True, None, shapes.shape_of(value))
    )
    if isinstance(value, Unknown) or len(call.values) > 1:
        return Seq("tuple", [], INT) if name == "shape" else INT
    return operations.attribute(call.frame, call.node, array, name)


@model("jax.Array.item", "jax.Array.tolist", "jax.Array.tobytes")
def _to_python(call: Call) -> Value:
    value = call.arg(0)
    item = call.name.endswith("item")
    if isinstance(value, Tracer) and value.opaque and first_tracer(Seq("tuple", call.values[1:])):
        # An array's method takes no such argument, so this is another's of the same name.
        return unknown_from(call.values)
    if isinstance(value, Tracer) and (value.kinds & ABSTRACT or not item):
        call.frame.need(
            call.node, value, Use.SCALAR, call.operand(0), CONCRETIZATION_ERROR, call.name
        )
    return NUMBER if item else UNKNOWN


@model("jax.Array.block_until_ready")
def _block(call: Call) -> Value:
    value = call.arg(0)
    if isinstance(value, Tracer):
        call.frame.need(call.node, value, Use.SCALAR, call.operand(0), "AttributeError", call.name)
    return value


@model(*under("jax.ops", "index_update index_add index_mul index_min index_max"))
def _old_update(call: Call) -> Value:
    return derive(call.frame, call.node, call.name, call.args)


@model("jax.devices", "jax.local_devices")
def _devices(call: Call) -> Value:
    return call.frame.seq("list", [], Host("Device"))


@family("jax.nn.initializers")
def _initializer(call: Call) -> Value:
    def initialise(inner: Call) -> Value:
        tracer = first_tracer(inner.arg(1, "shape"), ABSTRACT)
        if tracer is not None:
            operand = inner.operand(1, "shape")
            inner.frame.need(
                inner.node, tracer, Use.SHAPE, operand, "TypeError", call.name, "shape"
            )
        given = inner.get(2, "dtype")
        dtype = "float" if given is None else shapes.named_dtype(given)
        return derive(inner.frame, inner.node, call.name, inner.values, dtype)

    return initialise(call) if call.name.endswith(("zeros", "ones")) else Native(initialise)


@model("jax.numpy.issubdtype", "numpy.issubdtype")
def _is_subtype(call: Call) -> Value:
    dtype, family = call.arg(0), call.arg(1)
    name = last_word(family)
    kinds = _DTYPE_FAMILIES.get(name)
    if kinds is None or not isinstance(dtype, DType) or dtype.kind is None:
        return BOOL
    return Const(dtype.kind in kinds)
