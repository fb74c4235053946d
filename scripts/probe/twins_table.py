"""The rows of `twins.json`: the inputs on which a host function and its twin in JAX agree.

Both are run on awkward arrays of each dtype. A dtype is listed only if every one of them gave the
same shape, kind of dtype and values, or made both raise.
"""

from __future__ import annotations

import inspect
import itertools
import math
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from probe import host_table, samples
from probe.samples import DATA, MASK, leaves

USUAL = ("bool", "int32", "float32")
NARROW = {
    **dict.fromkeys(("int8", "uint8", "uint32"), "int32"),
    **dict.fromkeys(("float16", "bfloat16", "complex64"), "float32"),
}
# Verification's relative tolerances.
TOLERANCES = {"float16": 1e-2, "bfloat16": 5e-2}
SHAPES: list[tuple[int, ...]] = [(9,), (3, 3), (0,)]
OPTION_VALUES = [None, -1, 0, 1, 2, 3]
# These take a buffer, an array or a place, for which no list of values can stand.
NOT_OPTIONS = ("out", "where", "like", "device", "dtype", "signature", "casting", "subok")
MATH_NAMES = {"lgamma": "gammaln", "pow": "float_power"}
# What a function takes, where its parameters' names do not tell.
ROLES = {
    "numpy.where": ["mask", "array", "array"],
    "numpy.clip": ["array", "array", "array"],
    "numpy.einsum": [],
    "numpy.array": ["array"],
    "numpy.asarray": ["array"],
    "numpy.dot": ["array", "array"],
    "numpy.concatenate": ["arrays"],
    **{f"math.{name}": ["array"] * 2 for name in ("atan2", "copysign", "fmod", "hypot", "pow")},
    "math.log": ["array"],
}
# Values that the documentation of a parameter does not quote.
NAMED = {"bins": ["auto", "sturges", "fd", "sqrt"], "type": [4]}
SAME, FLUSHED, WIDE = "same", "flushed", "wide"


def functions() -> dict[str, Any]:
    found = host_table.functions()
    found |= {f"math.{name}": member for name, member in vars(math).items() if callable(member)}
    return {name: found[name] for name in found if name not in host_table.NO_TWIN and _twin(name)}


def _twin(name: str) -> tuple[str, Any] | None:
    library, _, word = name.rpartition(".")
    paths = [f"jax.{name}"]
    if library == "math":
        word = MATH_NAMES.get(word) or re.sub("^a(?=sin|cos|tan)", "arc", word)
        paths = [f"jax.numpy.{word}", f"jax.scipy.special.{word}"]
    for path in paths:
        found: Any = jax
        for part in path.split(".")[1:]:
            found = getattr(found, part, None)
        if callable(found):
            return path, found
    return None


def _series(dtype: str) -> list[list[Any]]:
    """Runs of nine numbers, each run of one magnitude so that a large one hides no error."""
    if dtype == "bool":
        return [[1, 0, 1, 1, 0, 0, 1, 1, 1], [0] * 9, [1] * 9]
    if "int" in dtype:
        low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
        small = [3, 1, 4, 0, 5, 9, 2, 6, 1]
        signed = [-3, 7, -1, 0, 2, -9, -2, 5, 0] if low else small[::-1]
        near = [high, high - 1, high // 2, high - 7, high // 3, high, high - 2, high // 5, high - 3]
        return [small, near, signed, [low, high, 0, low, 1, high, 2, low + 1, 0], [0] * 9]
    ordinary = np.array([0.6, 0.2, 0.9, 0.4, 0.75, 0.1, 0.3, 0.55, 0.85])
    signed = np.array([-1.5, 0.0, 2.5, -0.25, 0.5, -3.0, 1.0, -1.0, 3.5])
    half = dtype == "float16"
    scales = (40.0, 1e4, 1e-3) if half else (40.0, 1e4, 1e9, 1e-15, 1e25, 1e-25, 9e37)
    runs = [
        signed,
        [1.0, np.nan, -2.0, np.inf, 0.0, -np.inf, np.nan, -0.0, 2.0],
        ordinary,
        [np.nan] * 9,
        [np.inf, 1.0, np.inf, -1.0, 0.0, 2.0, -np.inf, 0.5, -np.inf],
        [0.0, 1.0, 2.0, 0.0, 1.0, 2.0, 0.0, 2.0, 4.0],
        [0.0] * 9,
        1 + ordinary * 1e-3,
        2000 + np.arange(9.0),
        np.arange(-4.0, 5.0) / 10,
        *(signed * scale for scale in scales),
        *(ordinary * scale for scale in scales),
    ]
    if dtype == "complex64":
        return [list(np.asarray(run) + 1j * np.roll(ordinary, 1)) for run in runs] + [signed]
    return [list(run) for run in runs]


def _operands(roles: list[str], dtype: str, shapes: list[tuple[int, ...]]) -> Iterator[list[Any]]:
    """Arguments for these roles, of like and of unlike magnitudes."""
    runs = [np.array(run).astype(jnp.dtype(dtype)) for run in _series(dtype)]
    steps = (0, 1, 2, 5) if len(roles) > 1 or roles == ["arrays"] else (0,)
    for shape in shapes:
        size, offsets = math.prod(shape), range(9 if shape == () else 1)
        for first, step, offset in itertools.product(range(len(runs)), steps, offsets):
            arrays = [
                np.roll(runs[(first + step * i) % len(runs)], offset + i)[:size].reshape(shape)
                for i in range(len(roles) + 1)
            ]
            mask = np.resize(MASK, size).reshape(shape)
            yield [
                mask if role == "mask" else arrays[i : i + 2] if role == "arrays" else arrays[i]
                for i, role in enumerate(roles)
            ]
            if step == 0 and len(roles) > 1 and shape == (9,):
                # Ties, which the others avoid.
                yield [mask if role == "mask" else arrays[0] for role in roles]


def _with_number(roles: list[str], dtype: str, place: int) -> Iterator[list[Any]]:
    """The same, with a Python number in one place."""
    numbers = (0, 2, -1, 300, 0.5, 0.1) if dtype == "float32" else (0, 2, -1, 300)
    for given, number in itertools.product(_operands(roles, dtype, [(9,)]), numbers):
        yield [number if i == place else one for i, one in enumerate(given)]


def _kind(array: np.ndarray) -> str:
    return {"u": "i", "V": "f"}.get(array.dtype.kind, array.dtype.kind)


def _size(array: Any) -> float:
    numbers = np.abs(np.asarray(array).astype(np.complex128))
    return float(numbers[np.isfinite(numbers)].max(initial=0.0))


def _compare(host: Any, twin: Any, given: list[Any], dtype: str) -> str:
    """SAME; WIDE if the host's result has more bits, but rounds to the twin's; or ""."""
    if isinstance(host, tuple | list) or isinstance(twin, tuple | list):
        return ""
    wanted, got = np.asarray(host), np.asarray(twin)
    if _kind(wanted) not in "bifc" or wanted.shape != got.shape or _kind(wanted) != _kind(got):
        return ""
    if _kind(got) in "bi":
        close = wanted.tolist() == got.tolist()
    elif wanted.dtype.itemsize < got.dtype.itemsize:
        close = False
    else:
        relative = TOLERANCES.get(dtype, 1e-4)
        rounded = wanted.astype(got.dtype).astype(np.complex128)
        terms = min(1.0, max(map(_size, leaves(given))))
        near = min(8 * float(jnp.finfo(got.dtype).eps), relative) * max(_size(rounded), terms)
        near += float(jnp.finfo(got.dtype).tiny)
        close = np.allclose(got.astype(np.complex128), rounded, relative, near, equal_nan=True)
        close &= np.array_equal(np.isfinite(rounded), np.isfinite(wanted))
    is_same = wanted.dtype == got.dtype and isinstance(host, np.ndarray | np.generic | jax.Array)
    return "" if not close else SAME if is_same else WIDE


def _outcome(function: Any, args: list[Any], options: dict[str, Any]) -> Any:
    try:
        with np.errstate(all="ignore"):
            return function(*args, **options)
    except Exception as error:
        return error


def _agreement(
    name: str, function: Any, inputs: Iterator[list[Any]], dtype: str, options: dict[str, Any]
) -> str:
    """The worst that `_compare` says of any input."""
    twin = _twin(name)[1]
    staged = jax.jit(lambda *args: twin(*args, **options))
    verdicts, refusals = set(), {}
    for given in inputs:
        host = _outcome(function, samples.mapped(_copied, given), options)
        # Compiled code raises for all inputs of a shape, or for none.
        shapes = tuple(map(np.shape, leaves(given)))
        ours = refusals.get(shapes) or _outcome(staged, given, {})
        if isinstance(ours, Exception):
            refusals[shapes] = ours
            if not isinstance(host, Exception):
                return ""
            continue
        verdict = "" if isinstance(host, Exception) else _compare(host, ours, given, dtype)
        if verdict:
            verdicts.add(verdict)
        elif not _overflows(function, given, options, host):
            return ""
    return WIDE if WIDE in verdicts else SAME if verdicts else ""


def _overflows(function: Any, given: list[Any], options: dict[str, Any], result: Any) -> bool:
    """Whether the host's own result is lost to overflow, and so is no reference."""
    if not isinstance(result, np.ndarray | np.floating) or np.isfinite(result).all():
        return False
    widened = samples.mapped(lambda leaf: np.asarray(leaf, np.float64), given)
    exact = _outcome(function, widened, options)
    is_rounded = result.dtype.itemsize < 8 and not isinstance(exact, Exception)
    return is_rounded and bool(np.any(np.isfinite(exact) & ~np.isfinite(result)))


def _copied(leaf: Any) -> Any:
    return leaf.copy() if isinstance(leaf, np.ndarray) else leaf


def with_extremes(name: str, function: Any, exact: dict[str, str]) -> dict[str, str]:
    """Revise the verdicts for a function of one array: try a long one, and subnormal results."""
    ordinary = np.array([-95.0, -140.0, 9.7, -41.0, 0.5, 2.0, 1.0, 3.0, 4.0], np.float32)
    host, twin = (_outcome(one, [ordinary], {}) for one in (function, _twin(name)[1]))
    if "float32" not in exact or isinstance(host, Exception) or np.size(host) > ordinary.size:
        return exact
    # NumPy adds up one item after another, and its rounding errors grow.
    if not _agreement(name, function, iter([[np.full(2**20, 0.1, np.float32)]]), "float32", {}):
        return {dtype: exact[dtype] for dtype in exact if not re.search("float|complex", dtype)}
    if exact["float32"] == SAME and np.any((np.asarray(twin) == 0) & (host != 0)):
        return {**exact, "float32": FLUSHED}
    return exact


def _signature(name: str, function: Any) -> tuple[list[str], dict[str, Any], list[str]]:
    """The roles of the leading arguments, a value for each required option, and all the options."""
    parameters = [
        parameter
        for parameter in host_table.parameters(function).values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    if isinstance(function, np.ufunc):
        return ["array"] * function.nin, {}, []
    roles, required = list(ROLES.get(name, ())), {}
    for parameter in filter(samples.is_required, parameters) if name not in ROLES else ():
        value = samples.candidates(name, parameter)[0]
        if isinstance(value, list):
            roles.append("arrays")
        elif (value is DATA or isinstance(value, np.ndarray)) and not required:
            roles.append("array")
        else:
            required[parameter.name] = value
    if not parameters and name not in ROLES:
        roles = ["array"]
    return roles, required, [parameter.name for parameter in parameters[len(roles) :]]


def _values(function: Any, option: str) -> list[Any]:
    """Values to try for an option, with the words that its documentation quotes."""
    section = re.search(rf"(?ms)^{option} ?:(.*?)^\S", inspect.getdoc(function) or "")
    words = re.findall(r"""['"]([\w-]+)['"]""", section[1]) if section else []
    default = host_table.parameters(function)[option].default
    if isinstance(default, bool) or option in ("keepdims", "copy"):
        return [True, False]
    return [*dict.fromkeys([*words, *NAMED.get(option, ())]), *OPTION_VALUES]


def _is_refused(name: str, function: Any, roles: list[str], options: dict[str, Any]) -> bool | None:
    """Whether only the host takes these options on ordinary input; None if it does not either."""
    refused = None
    for theme in (samples.MATRIX, samples.VECTOR):
        by_role = {"array": theme, "arrays": [theme, theme], "mask": theme > 0.3}
        given = [by_role[role] for role in roles]
        if not isinstance(_outcome(function, samples.mapped(_copied, given), options), Exception):
            traced = [lambda *args: _twin(name)[1](*args, **options), *given]
            if not isinstance(_outcome(jax.eval_shape, traced, {}), Exception):
                return False
            refused = True
    return refused


def row(name: str, function: Any) -> dict[str, Any] | None:
    roles, required, options = _signature(name, function)
    if not roles:
        return None
    agreement = partial(_agreement, name, function)
    shapes = [()] if name.startswith("math.") else [*SHAPES, (), (2, 2, 2), (2, 4)]
    found = {d: agreement(_operands(roles, d, shapes), d, required) for d in USUAL}
    # A narrow dtype is only ever one of several that an array may have, beside the usual one.
    for dtype in (dtype for dtype, usual in NARROW.items() if found[usual]):
        found[dtype] = agreement(_operands(roles, dtype, shapes), dtype, required)
    exact = {dtype: verdict for dtype, verdict in found.items() if verdict}
    usual = exact.get("float32")
    exact = with_extremes(name, function, exact) if roles == ["array"] and not required else exact
    numbers = {
        dtype: [
            agreement(_with_number(roles, dtype, place), dtype, required) if role == "array" else ""
            for place, role in enumerate(roles)
        ]
        for dtype in ("float32", "int32")
        if dtype in exact and roles.count("array") > 1 and not name.startswith("math.")
    }
    allowed: dict[str, list[Any]] = {}
    refused: dict[str, list[Any]] = {}
    works = _is_refused(name, function, roles, required) is False
    for option in (o for o in options if works and o in host_table.parameters(_twin(name)[1])):
        for value in _values(function, option) if option not in NOT_OPTIONS else ():
            given = {**required, option: value}
            refusal = _is_refused(name, function, roles, given)
            if refusal:
                refused.setdefault(option, []).append(value)
            elif (
                refusal is False
                and "float32" in exact
                and agreement(_operands(roles, "float32", SHAPES), "float32", given) == usual
            ):
                allowed.setdefault(option, []).append(value)
    jax.clear_caches()
    if not exact and not refused and not name.startswith("math."):
        return None
    return {
        "twin": _twin(name)[0],
        "operands": roles,
        "options": options,
        "exact": exact,
        "with_number": numbers,
        "allowed": allowed,
        "refused": refused,
    }
