"""The rows of `host.json`: what NumPy and SciPy do with a tracer, and their twins in JAX."""

from __future__ import annotations

import copy
import importlib
import inspect
import io
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from probe import samples
from probe.samples import DATA, EDGES, INDICES, MASK, MATRIX, VECTOR, Parameter, leaves, themed
from probe.tracing import (
    Outcome,
    Traced,
    attempt,
    dtype_rule,
    is_numeric,
    kind_of,
    trace_numbers,
    unanimous,
    under_jit,
)

MODULES = """numpy numpy.linalg numpy.fft numpy.random numpy.ma numpy.testing numpy.emath
numpy.lib.stride_tricks numpy.polynomial.polynomial numpy.polynomial.legendre
numpy.polynomial.chebyshev numpy.polynomial.hermite scipy.special scipy.linalg scipy.stats
scipy.signal scipy.ndimage scipy.interpolate scipy.optimize scipy.integrate scipy.fft
scipy.spatial scipy.spatial.distance scipy.cluster.vq"""
DISTRIBUTIONS = """bernoulli beta betabinom binom cauchy chi2 dirichlet expon gamma gennorm geom
gumbel_l gumbel_r halfnorm invgamma laplace logistic lognorm multivariate_normal nbinom norm pareto
poisson t truncnorm uniform vonmises weibull_min"""
DISTRIBUTION_METHODS = "pdf logpdf pmf logpmf cdf logcdf sf logsf ppf isf"
CLASSES = """matrix poly1d interp1d CubicSpline PchipInterpolator UnivariateSpline
Akima1DInterpolator RBFInterpolator KDTree cKDTree ConvexHull Delaunay gaussian_kde"""
# They read or write files, change settings, run test suites, or take minutes.
SKIPPED = """test info show_config show_runtime show_options get_include load loadtxt genfromtxt
fromfile fromregex savez savez_compressed seterr seterrcall setbufsize set_printoptions printoptions
set_workers set_global_backend register_backend set_bit_generator rundocs runstring measure
run_threaded nested_iters goodness_of_fit bootstrap permutation_test monte_carlo_test
linprog_verbose_callback obl_cv obl_rad1 obl_rad2 pro_cv"""
TEST_HELPERS = "assert_allclose assert_array_equal assert_array_almost_equal assert_array_less"
# These return whatever memory held, so equal values would be chance.
NO_TWIN = ("numpy.empty", "numpy.empty_like")
# Values with which to compare a keyword of twins, where the usual samples have none.
KEYWORD_VALUES: dict[str, list[Any]] = {
    "loc": [0.25],
    "scale": [2.0],
    "side": ["right"],
    "indexing": ["ij"],
    "norm": ["ortho"],
    "mode": ["same", "edge", "clip"],
    "dtype": [np.float32],
}
SIGNED = np.array([-1.5, 0.0, 2.5, -0.25], np.float32)
THEMES = [VECTOR, MATRIX, INDICES, MASK]


def _square(x: Any, *_: Any) -> Any:
    return (np.asarray(x) ** 2).sum()


def _same(x: Any, *_: Any) -> Any:
    return x


# Positional arguments, where the parameters' names would not lead to a working call.
WRITTEN: dict[str, tuple[Any, ...]] = {
    "numpy.where": (MASK, DATA, DATA),
    "numpy.clip": (DATA, 0.3, 0.7),
    "numpy.arange": (4,),
    "numpy.random.randint": (4,),
    "numpy.dsplit": (np.ones((2, 2, 2), np.float32), 2),
    "numpy.linspace": (0.0, 1.0),
    "numpy.logspace": (0.0, 1.0),
    "numpy.geomspace": (1.0, 2.0),
    "numpy.full": (4, 0.5),
    "numpy.einsum": ("...,...->...", DATA, DATA),
    "numpy.interp": (DATA, EDGES, VECTOR),
    "numpy.digitize": (DATA, EDGES),
    "numpy.searchsorted": (EDGES, DATA),
    "numpy.cross": (VECTOR[:3], EDGES[:3]),
    "numpy.take_along_axis": (DATA, INDICES, 0),
    "numpy.select": ([MASK], [DATA]),
    "numpy.choose": (INDICES, [DATA, DATA, DATA]),
    "numpy.unravel_index": (INDICES, (4, 4)),
    "numpy.ravel_multi_index": ((INDICES, INDICES), (4, 4)),
    "numpy.save": (io.BytesIO(), DATA),
    "numpy.savetxt": (io.BytesIO(), DATA),
    "numpy.apply_along_axis": (_same, 0, DATA),
    "scipy.linalg.cho_solve": ((MATRIX, False), VECTOR),
    "scipy.linalg.lu_solve": ((MATRIX, INDICES), VECTOR),
    "scipy.ndimage.map_coordinates": (VECTOR, [EDGES]),
    "scipy.stats.multivariate_normal.pdf": (VECTOR, EDGES, MATRIX),
    "scipy.stats.multivariate_normal.logpdf": (VECTOR, EDGES, MATRIX),
    "scipy.integrate.quad": (_same, 0.0, 1.0),
    "scipy.integrate.odeint": (_same, VECTOR, EDGES),
    "scipy.integrate.solve_ivp": (_same, (0.0, 1.0), VECTOR),
    "scipy.optimize.minimize": (_square, VECTOR),
    "scipy.optimize.fmin": (_square, VECTOR),
    **{
        f"scipy.optimize.{name}": (_same, VECTOR)
        for name in ("fsolve", "root", "least_squares", "leastsq")
    },
    **{f"scipy.optimize.{name}": (_same, -1.0, 2.0) for name in ("brentq", "bisect")},
    "scipy.optimize.newton": (_same, 0.5),
}


def functions() -> dict[str, Any]:
    """Every public callable that may get a row, by its canonical name."""
    found = {}
    for path in MODULES.split():
        module = np.emath if path == "numpy.emath" else importlib.import_module(path)
        public = getattr(module, "__all__", dir(module))
        for name in TEST_HELPERS.split() if path == "numpy.testing" else public:
            member = getattr(module, name, None)
            if name.startswith("_") or name in SKIPPED.split() or not callable(member):
                continue
            if path == "scipy.stats" and hasattr(member, "rvs") and not inspect.isclass(member):
                for method in DISTRIBUTION_METHODS.split() if name in DISTRIBUTIONS.split() else []:
                    if hasattr(member, method):
                        found[f"{path}.{name}.{method}"] = getattr(member, method)
            elif (
                not inspect.isclass(member)
                or issubclass(member, np.number | np.bool_)
                or name in CLASSES.split()
            ):
                found[f"{path}.{name}"] = member
    return found


def parameters(function: Any) -> dict[str, Parameter]:
    try:
        return dict(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return {}


def _templates(name: str, function: Any) -> list[tuple[Any, ...]]:
    """Positional arguments to try, the likeliest first."""
    if name in WRITTEN:
        return [WRITTEN[name]]
    if isinstance(function, np.ufunc):
        return [(DATA,) * function.nin]
    by_count = [(DATA,) * count for count in (1, 2, 3)] + [(4,), (DATA, 2), (DATA, 2, 3)]
    required = [
        parameter
        for parameter in parameters(function).values()
        if samples.is_required(parameter) and parameter.kind < parameter.VAR_POSITIONAL
    ]
    choices = itertools.product(*(samples.candidates(name, parameter) for parameter in required))
    return [*itertools.islice(choices, 8 if required else 0), *by_count]


def _caller(function: Any, **keywords: Any) -> Callable[[Any], Any]:
    """Calls on copies, since some functions write to their arguments."""

    def private(leaf: Any) -> Any:
        return copy.copy(leaf) if isinstance(leaf, np.ndarray) else leaf

    return lambda args: function(*samples.mapped(private, args), **keywords)


def _traced_at(args: tuple[Any, ...], position: int) -> tuple[Any, ...]:
    return (*args[:position], trace_numbers(args[position]), *args[position + 1 :])


def _working(name: str, function: Any) -> list[tuple[tuple[Any, ...], Any, Outcome]]:
    """The first template that works without any tracer: its call, theme and outcome for each."""
    for template in _templates(name, function):
        themes = THEMES if samples.has_data(template) else [None]
        calls = [(themed(template, theme), theme) for theme in themes]
        tried = [(args, theme, attempt(_caller(function), args)) for args, theme in calls]
        if working := [call for call in tried if not call[2].raises]:
            return working
    return []


def _others_raise(function: Any, args: tuple[Any, ...]) -> bool:
    later = [i for i in range(1, len(args)) if any(map(is_numeric, leaves(args[i])))]
    if later:
        return all(under_jit(_caller(function), _traced_at(args, i)).raises for i in later)
    extras = [Traced(value) for value in (1, VECTOR)]
    outcomes = [under_jit(_caller(function), (*args, extra)) for extra in extras]
    return all(o.raises for o in outcomes) and any(o.about_tracer for o in outcomes)


def _equal(ours: Any, theirs: Any) -> bool:
    left, right = list(leaves(ours)), list(leaves(theirs))
    if len(left) != len(right) or ours is None:
        return False
    try:
        return all(
            np.shape(a) == np.shape(b)
            and (np.asarray(a).dtype == bool) == (np.asarray(b).dtype == bool)
            and np.allclose(a, b, rtol=2e-3, atol=1e-4, equal_nan=True)
            for a, b in zip(left, right, strict=True)
        )
    except TypeError:
        return False


def _agree(function: Any, twin: Any, args: tuple[Any, ...], **keywords: Any) -> bool | None:
    """Whether both give the same values; None if either refuses the call."""
    try:
        return _equal(_caller(function, **keywords)(args), twin(*args, **keywords))
    except Exception:
        return None


def _staggered(args: tuple[Any, ...], theme: Any) -> tuple[Any, ...]:
    """Reverse every second copy of the theme, so that swapped operands would show."""
    turns = itertools.count()
    changed: tuple[Any, ...] = samples.mapped(
        lambda leaf: leaf[::-1].copy() if leaf is theme and next(turns) % 2 else leaf, args
    )
    return changed


def _twin(name: str, function: Any, working: list[tuple[Any, Any, Outcome]]) -> dict[str, Any]:
    path, _, word = f"jax.{name}".rpartition(".")
    try:
        twin = getattr(importlib.import_module(path), word)
    except (ImportError, AttributeError):
        return {}
    calls = [_staggered(args, theme) for args, theme, _ in working if theme is not MASK][:3]
    calls = calls or [working[0][0]]
    # Outside a function's domain the libraries may differ on NaN, so only NumPy's are held to it.
    signed = samples.mapped(lambda leaf: SIGNED if leaf is VECTOR else leaf, calls[0])
    trials = [*calls, signed] if name.startswith("numpy.") else calls[:2]
    verdicts = [_agree(function, twin, args) for args in trials]
    if name in NO_TWIN or False in verdicts or True not in verdicts:
        return {}
    args = trials[verdicts.index(True)]
    ours, theirs = parameters(function), parameters(twin)
    keywords = []
    for keyword, parameter in theirs.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            continue
        position = list(theirs).index(keyword)
        if position < len(args):
            # Already compared, by position.
            keywords += [keyword] if list(ours)[position : position + 1] == [keyword] else []
            continue
        if keyword in ("out", "copy") or (keyword not in ours and keyword not in ("loc", "scale")):
            continue
        values = KEYWORD_VALUES.get(keyword) or samples.options(parameter)
        tried = (
            _agree(function, twin, call, **{keyword: value})
            for value in values
            for call in calls[:2][::-1]
        )
        if next((verdict for verdict in tried if verdict is not None), False):
            keywords.append(keyword)
    return {"twin": f"jax.{name}", "twin_keywords": keywords}


def row(name: str, function: Any) -> dict[str, Any] | None:
    """The function's row, or None if nothing could be learnt of it."""
    working = _working(name, function)
    call = _caller(function)
    if not working:
        # JAX's own error is proof enough, even where the other arguments made no sense.
        tried = [themed(template, VECTOR) for template in _templates(name, function)[:1]]
        outcomes = [under_jit(call, _traced_at(args, 0)) for args in tried]
        return next(({"raises": o.raises} for o in outcomes if o.about_tracer), None)
    args = working[0][0]
    numeric = [i for i, arg in enumerate(args) if any(map(is_numeric, leaves(arg)))]
    if not numeric:
        return None
    # Where a function or a file comes first, the data after it stands in.
    arrays = [i for i in numeric if i == 0 or isinstance(args[i], np.ndarray)]
    first = (arrays or numeric)[0]
    traced = [under_jit(call, _traced_at(args, first)) for args, _, _ in working]
    accepted = not all(outcome.raises for outcome in traced)
    outcomes = traced if accepted else [outcome for _, _, outcome in working]
    pairs = {
        ("" if theme is None else kind_of(theme), outcome.kind)
        for (_, theme, _), outcome in zip(working, outcomes, strict=True)
        if not outcome.raises
    }
    found = {
        "raises": "" if accepted else traced[0].raises,
        "result": unanimous(outcome.result for outcome in outcomes if not outcome.raises),
        "dtype": dtype_rule(pairs).replace("numeric", ""),
        "others_raise": _others_raise(function, args),
    }
    for keyword, parameter in parameters(function).items():
        for value in samples.options(parameter)[:1] if not accepted else []:
            if not under_jit(_caller(function, **{keyword: value}), _traced_at(args, first)).raises:
                found["lifted_by"] = keyword
        if isinstance(parameter.default, bool):
            flipped = attempt(_caller(function, **{keyword: not parameter.default}), args)
            if not flipped.raises and flipped.result != working[0][2].result:
                found["result"] = ""
    return found | _twin(name, function, working)
