"""NumPy and SciPy, as the probed table describes them."""

from __future__ import annotations

from jaxlint.engine.core.exceptions import ARRAY_ERROR, CONCRETIZATION_ERROR, INTEGER_ERROR
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import (
    as_traced,
    constant,
    first_tracer,
    unknown_from,
    without_none,
)
from jaxlint.engine.semantics import calls, objects
from jaxlint.events import NeededConcrete, Use
from jaxlint.models.arrays import jax_functions, shapes
from jaxlint.models.arrays.host_state import host_state
from jaxlint.models.arrays.operations import derive
from jaxlint.models.registry import CONSTANTS, MODELS, family, last_word, made, model, under, words
from jaxlint.models.tables import HostFunction, host_function, jax_function
from jaxlint.values import (
    FLOAT,
    NONE,
    NUMBER,
    UNKNOWN,
    Array,
    Class,
    Const,
    Dict,
    Host,
    Instance,
    Seq,
    Shape,
    Tracer,
    Union,
    Unknown,
    Value,
)

CONSTANTS.update(dict.fromkeys(under("numpy", "pi e inf nan euler_gamma"), FLOAT))
CONSTANTS["numpy.newaxis"] = NONE
CONSTANTS["numpy.__name__"] = Const("numpy")

CONSTANTS.update(dict.fromkeys(under("numpy", "c_ r_ s_ index_exp mgrid ogrid"), UNKNOWN))

_SIZED = frozenset({"zeros", "ones", "empty", "full", "eye", "identity"})
_CONSTRUCTORS = _SIZED | {"array", "asarray", "arange", "linspace", "stack", "concatenate"}
# Methods of an `ndarray` that convert their argument.
_CONVERTING_METHODS = frozenset({"dot", "take", "searchsorted", "repeat", "compress", "fill"})
_DRAWS = words(
    "rand randn random random_sample randint integers normal standard_normal uniform choice"
    " permutation shuffle binomial poisson exponential gamma beta multivariate_normal"
)
_ON_RESULT = {"quad": CONCRETIZATION_ERROR, "minimize": "ValueError"}
_SPARSE = "scipy.sparse.spmatrix"
_PARAMETRIC_DRAWS = frozenset({"normal", "uniform", "poisson", "exponential", "gamma", "beta"})
_INTERPOLATORS = under(
    "scipy.interpolate",
    "interp1d CubicSpline PchipInterpolator Akima1DInterpolator UnivariateSpline"
    " InterpolatedUnivariateSpline RegularGridInterpolator RectBivariateSpline make_interp_spline",
)


@family("numpy", "scipy")
def _apply(call: Call) -> Value:
    row = host_function(call.name, call.frame.run.jax_version)
    if row is None:
        return _unprobed(call)
    if any(_takes_over(call, value) for value in call.values):
        return calls.unfollowed(call)
    if twin := jax_function(row.twin, call.frame.run.jax_version):
        jax_functions.check_dtype(call, twin)
    values = call.values
    first = without_none(values[0]) if values else NONE
    if _check(call, row, first):
        return _as_meant(call, row)
    if isinstance(first, Dict):
        # NumPy makes it the one element of an array, and a reduction gives it back.
        return UNKNOWN
    if not row.raises or call.name.endswith(".take"):
        # These hand the work to a method of their argument.
        if isinstance(first, Tracer) or (isinstance(first, Array) and not first.numpy):
            return _dispatched(call, row)
        if isinstance(first, (Unknown, Union, Instance)):
            return UNKNOWN
    return _on_host(call, row)


def _takes_over(call: Call, value: Value) -> bool:
    """Whether NumPy hands the whole call to an argument's class, and converts nothing."""
    return isinstance(value, Instance) and any(
        objects.class_attribute(call.frame, value.cls, name)
        for name in ("__array_ufunc__", "__array_function__")
    )


def _unprobed(call: Call) -> Value:
    """SciPy converts the data that it is given, as nearly all its probed functions do."""
    tracer = call.arg(0)
    converts = call.name.startswith("scipy.") and not call.name.startswith("scipy.sparse.is")
    if not converts or not isinstance(tracer, Tracer) or tracer.opaque:
        return calls.unfollowed(call)
    call.frame.need(call.node, tracer, Use.NUMPY_CALL, call.operand(0), ARRAY_ERROR, call.name)
    return UNKNOWN


@model(
    *under(
        "scipy.optimize",
        "minimize minimize_scalar root root_scalar fsolve brentq bisect newton least_squares",
    ),
    *under("scipy.integrate", "quad odeint solve_ivp"),
)
def _host_solver(call: Call) -> Value:
    """It calls a function on NumPy values, and converts what comes back."""
    if call.frame.run.context.trace is None:
        return UNKNOWN
    tracer = first_tracer(call.arg(1)) if call.name.startswith("scipy.optimize") else None
    raises = ARRAY_ERROR
    if tracer is None:
        raises = _ON_RESULT.get(call.word, ARRAY_ERROR)
        extra = call.get(None, "args")
        count = 2 if call.name.endswith(("odeint", "solve_ivp")) else 1
        args = [UNKNOWN] * count + (extra.items if isinstance(extra, Seq) else [])
        tracer = first_tracer(calls.call(call.arg(0, "fun"), call.plain(*args)))
    if tracer is not None:
        call.frame.need(call.node, tracer, Use.NUMPY_CALL, None, raises, call.name)
    return UNKNOWN


@model(
    *under("scipy.sparse", "diags eye identity csr_matrix csc_matrix coo_matrix csr_array kron"),
    *under(_SPARSE, "tocsr tocsc tocoo"),
)
def _sparse_matrix(call: Call) -> Value:
    _unprobed(call)
    return made(call, _SPARSE)


@model(*under(_SPARSE, "dot __matmul__"))
def _sparse_product(call: Call) -> Value:
    if isinstance(tracer := call.arg(1), Tracer):
        call.frame.need(call.node, tracer, Use.NUMPY_CALL, call.operand(1), ARRAY_ERROR, call.name)
    return UNKNOWN


@model(*(f"numpy.{name}.at" for name in words("add subtract multiply maximum minimum")))
def _unbuffered(call: Call) -> Value:
    for position, value in enumerate(call.args):
        if isinstance(value, Tracer):
            raises = ARRAY_ERROR if position else "TypeError"
            operand = call.operand(position)
            call.frame.need(call.node, value, Use.NUMPY_CALL, operand, raises, call.name)
            break
    return NONE


@family("numpy.ndarray")
def _method(call: Call) -> Value:
    name = call.word
    tracer = first_tracer(call.arg(1))
    if tracer is not None and name in _CONVERTING_METHODS:
        call.frame.need(call.node, tracer, Use.NUMPY_CALL, call.operand(1), ARRAY_ERROR, call.name)
        return derive(call.frame, call.node, call.name, call.values)
    if name == "reshape":
        for position, value in enumerate(call.args):
            if (tracer := first_tracer(value)) is not None:
                operand, raises = call.operand(position), INTEGER_ERROR
                call.frame.need(call.node, tracer, Use.SHAPE, operand, raises, call.name, "shape")
                break
    if name == "item":
        return NUMBER
    row = jax_function(f"jax.Array.{name}")
    if row is None or row.result not in ("array", "tuple") or name == "sort" or _is_foreign(call):
        return UNKNOWN
    dtype, shape = jax_functions.describe(call, row)
    array = Array(True, dtype, shape)
    return array if row.result == "array" else Seq("tuple", [], array)


@family("numpy.random")
def _random(call: Call) -> Value:
    name = call.word
    if name in ("default_rng", "RandomState", "seed") and isinstance(seed := call.arg(0), Tracer):
        raises = "TypeError" if name == "default_rng" else ARRAY_ERROR
        call.frame.need(call.node, seed, Use.NUMPY_CALL, call.operand(0), raises, call.name)
    if name in ("default_rng", "RandomState"):
        return made(call, "numpy.random.Generator")
    if name not in _DRAWS:
        return UNKNOWN
    if ".Generator." not in call.name:
        host_state(call, "random")
    for position, value in enumerate(call.values):
        if isinstance(value, Tracer) and name in _PARAMETRIC_DRAWS:
            operand = call.operand(position) if position < len(call.args) else None
            call.frame.need(call.node, value, Use.NUMPY_CALL, operand, ARRAY_ERROR, call.name)
            return UNKNOWN
    if name in ("rand", "randn"):
        lengths = Seq("tuple", call.args[".Generator." in call.name :], call.rest)
        return Array(True, "float", shapes.as_shape(lengths)) if lengths.members else FLOAT
    size = call.kwargs.get("size")
    return UNKNOWN if size is None else Array(True, None, shapes.as_shape(size))


MODELS.update({f"numpy.random.Generator.{name}": _random for name in _DRAWS})


@model(*_INTERPOLATORS)
def _interpolator(call: Call) -> Value:
    _apply(call)
    return made(call, call.name)


@model(*(f"{name}.__call__" for name in _INTERPOLATORS))
def _interpolate(call: Call) -> Value:
    tracer = first_tracer(Seq("tuple", call.args[1:3]))
    if tracer is not None:
        callee = call.name.removesuffix(".__call__")
        call.frame.need(call.node, tracer, Use.NUMPY_CALL, call.operand(1), ARRAY_ERROR, callee)
    return UNKNOWN


@model(*under("numpy", "loadtxt genfromtxt fromfile frombuffer"))
def _read(call: Call) -> Value:
    array = Array(True)
    array.constructed = True
    return array


def _check(call: Call, row: HostFunction, first: Value) -> bool:
    """Report a tracer that the function cannot take, and tell whether there was one."""
    if call.frame.run.context.trace is None and not call.frame.run.leaked:
        return False
    name = call.word
    positions: list[tuple[int | None, str]] = [(i, "") for i in range(len(call.args))]
    positions += [(None, keyword) for keyword in call.kwargs]
    for index, value in enumerate(call.values):
        value = as_traced(value)
        tracer = first_tracer(value) if isinstance(value, (Tracer, Seq, Union)) else None
        if tracer is None:
            continue
        if index == 0:
            # Only the tracer itself has the methods that NumPy hands work to.
            listed = isinstance(first, Seq) and name not in ("isscalar", "iterable", "result_type")
            lifted = row.lifted_by and row.lifted_by in call.kwargs
            raises = row.raises if row.raises and not lifted else ARRAY_ERROR if listed else ""
        else:
            on_host = (
                bool(row.raises)
                or isinstance(first, (Const, Host, Seq))
                or getattr(first, "numpy", False)
            )
            raises = ARRAY_ERROR if row.others_raise and on_host else ""
        if not raises:
            return False
        operand = call.operand(*positions[index]) if index < len(positions) else None
        if index == 0 and name in _SIZED:
            call.frame.need(call.node, tracer, Use.SHAPE, operand, raises, call.name, "shape")
            return False
        if tracer.trace.finished:
            call.frame.use_leaked(call.node, tracer, raises)
        else:
            event = NeededConcrete(tracer, Use.NUMPY_CALL, operand, raises, call.name)
            event.twin = row.twin
            call.frame.emit(call.node, event, tracer)
        return True
    return False


def _as_meant(call: Call, row: HostFunction) -> Value:
    """After a fault, what JAX's function of the same name would give."""
    name = call.word
    if name in ("array", "asarray") or (not row.twin and name != "where"):
        # The author wanted the value on the host, so later NumPy on it is no new fault.
        return UNKNOWN
    twin = jax_function(row.twin or "jax.numpy.where", call.frame.run.jax_version)
    if name == "where" and len(call.args) == 1:
        twin = jax_function("jax.numpy.nonzero")
    elif name == "where":
        return derive(call.frame, call.node, call.name, call.values)
    return UNKNOWN if twin is None else jax_functions.result(call, twin)


def _dispatched(call: Call, row: HostFunction) -> Value:
    twin = jax_function("jax." + call.name, call.frame.run.jax_version)
    if twin is None or row.result == "host":
        return unknown_from(call.values) if row.result != "host" else UNKNOWN
    jax_functions.check(call, twin)
    return jax_functions.result(call, twin)


def _is_foreign(call: Call) -> bool:
    """Whether a call makes an array of objects, which may hold tracers, or one of a subclass."""
    return any(
        isinstance(value, Class)
        or last_word(value) in ("object", "object_")
        or constant(value) in ("O", "object")
        for value in call.values[1:]
        if not isinstance(value, Seq)
    )


def _on_host(call: Call, row: HostFunction) -> Value:
    name = call.word
    twin = jax_function("jax." + call.name)
    is_usual = twin is not None and call.kwargs.keys().isdisjoint(twin.result_flags)
    kind = row.result or (twin.usual_result if twin and is_usual else "")
    if name == "where":
        kind = "tuple" if len(call.args) == 1 else "array"
    if kind not in ("array", "tuple") or _is_foreign(call):
        return UNKNOWN
    dtype: str | None = row.dtype if row.dtype in ("bool", "int", "float") else None
    shape: Shape = None
    if twin is not None:
        dtype, shape = jax_functions.describe(call, twin)
    elif not call.name.startswith("numpy."):
        return UNKNOWN
    if kind == "tuple":
        return Seq("tuple", [], Array(True))
    if name in jax_functions.SCALAR_TYPES.split():
        shape = shapes.shape_of(call.get(0))
    array = Array(True, dtype, shape)
    array.constructed = name in _CONSTRUCTORS
    return array
