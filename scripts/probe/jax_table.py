"""The rows of `jax.json`: what each of JAX's array functions needs, and what it returns."""

from __future__ import annotations

import importlib
import inspect
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

from probe import samples
from probe.samples import DATA, THEMES, Arguments, Parameter, has_data, leaves, themed
from probe.tracing import (
    Outcome,
    Traced,
    dtype_rule,
    is_numeric,
    keeps_batch,
    keeps_gradient,
    kind_of,
    on_device,
    trace_arrays,
    trace_numbers,
    unanimous,
    under_jit,
)

MODULES = """numpy numpy.linalg numpy.fft lax lax.linalg nn random ops image scipy.special
scipy.linalg scipy.signal scipy.ndimage scipy.fft scipy.integrate scipy.stats scipy.cluster.vq"""
# Input and output, settings, functions of functions, and ways out of a trace.
SKIPPED = """load save savez fromfile frombuffer fromstring fromiter from_dlpack set_printoptions
printoptions get_printoptions vectorize frompyfunc cond switch scan map while_loop fori_loop
associative_scan composite custom_root custom_linear_solve platform_dependent item tolist tobytes
block_until_ready array_repr array_str create_token dce_sink"""
METHODS = """all any argmax argmin argpartition argsort astype choose clip compress conj conjugate
copy cumprod cumsum diagonal dot flatten max mean min nonzero prod ptp ravel repeat reshape round
searchsorted sort squeeze std sum swapaxes take trace transpose var view"""
SIZES = ("size", "length", "total_repeat_length", "num_segments")
# Parameters whose values may decide the result's shape. Probing says whether they do.
SHAPING = {
    "a": "nonzero flatnonzero argwhere",
    "self": "nonzero",
    "ar": "unique",
    "x": "bincount unique_all unique_counts unique_inverse unique_values",
    "ar1": "union1d intersect1d setdiff1d setxor1d",
    "ar2": "union1d intersect1d setdiff1d setxor1d",
    "condition": "compress extract",
    "repeats": "repeat",
    "segment_ids": "segment_sum segment_prod segment_max segment_min",
    "obj": "delete",
    "filt": "trim_zeros",
    "p": "roots",
}
LIFTING_FLAGS = ("assume_unique_indices", "strip_zeros")


def functions() -> dict[str, Any]:
    """Every public callable that may get a row, by its canonical name."""
    found = {
        f"jax.Array.{name}": getattr(type(on_device(samples.KEY)), name) for name in METHODS.split()
    }
    modules = [f"jax.{name}" for name in MODULES.split()]
    for path in modules:
        module = importlib.import_module(path)
        for name, member in vars(module).items():
            if name.startswith("_") or name in SKIPPED.split():
                continue
            if path == "jax.scipy.stats" and inspect.ismodule(member):
                modules.append(f"{path}.{name}")
            elif callable(member) and (
                not inspect.isclass(member)
                or isinstance(member, type(jax.numpy.float32))
                or f"numpy.{name}" in samples.WRITTEN
            ):
                found[f"{path}.{name}"] = member
    return found


def signature_of(function: Any) -> inspect.Signature:
    if isinstance(function, jax.numpy.ufunc):
        names = ["x", "y"][: function.nin]
    elif inspect.isclass(function):
        names = ["x"]
    else:
        return inspect.signature(function)
    return inspect.Signature([Parameter(name, Parameter.POSITIONAL_ONLY) for name in names])


class Subject:
    """One function, and the calls of it that work under jit."""

    def __init__(self, name: str, function: Any) -> None:
        self.name = name
        self.word = name.rpartition(".")[2]
        self.function = function
        self.signature = signature_of(function)
        self.parameters = self.signature.parameters
        self.shaping = [
            parameter
            for parameter in self.parameters
            if self.word in SHAPING.get(parameter, "").split()
        ]
        # Each template has DATA where any array goes. Each call is one, with a theme filled in.
        self.templates: list[Arguments] = []
        self.calls: list[tuple[Arguments, Any, Outcome]] = []
        self.written = samples.written(name, self.signature)
        self._find_calls()

    def call(self, arguments: Arguments) -> Any:
        return samples.invoke(self.function, self.signature, arguments)

    def run(self, arguments: Arguments) -> Outcome:
        return under_jit(self.call, trace_arrays(arguments))

    def _find_calls(self) -> None:
        required = [p for p in self.parameters.values() if samples.is_required(p)]
        choices = itertools.product(*(samples.candidates(self.name, p) for p in required))
        names = [parameter.name for parameter in required]
        guessed = [dict(zip(names, values, strict=True)) for values in choices]
        sized = {size: 4 for size in SIZES if size in self.parameters and self.shaping}
        for template in self.written or guessed[:12]:
            template = {**template, **sized}
            for number, theme in enumerate(THEMES if has_data(template) else [None]):
                # The last themes are for functions that take nothing else.
                if self.templates and number >= samples.ORDINARY_THEMES:
                    break
                outcome = self.run(themed(template, theme))
                if not outcome.raises:
                    if not any(known is template for known in self.templates):
                        self.templates.append(template)
                    self.calls.append((template, theme, outcome))

    def bases(self, template: Arguments) -> list[Arguments]:
        """The template's calls to vary: on a matrix and a vector, if it takes them."""
        return [themed(template, theme) for known, theme, _ in self.calls if known is template][:2]


def _variations(subject: Subject) -> dict[str, list[tuple[Arguments, Outcome]]]:
    """For each parameter, working calls that pass it each value that we have for it."""
    groups = [subject.bases(template) for template in subject.templates]
    found: dict[str, list[tuple[Arguments, Outcome]]] = {}
    for name, parameter in subject.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            continue
        found[name] = [(base, Outcome()) for bases in groups for base in bases if name in base]
        if samples.is_required(parameter):
            continue
        # Calls that were written out may each use the option differently.
        chosen = groups if subject.written else groups[:1]
        for value, bases in itertools.product(samples.options(parameter), chosen):
            for base in bases:
                arguments = {**base, name: value}
                if not has_data(value) and not (outcome := subject.run(arguments)).raises:
                    found[name].append((arguments, outcome))
                    break
    return found


def _traced_forms(value: Any) -> Iterator[Any]:
    """The ways in which a tracer can stand for `value`."""
    if any(isinstance(leaf, np.ndarray) for leaf in leaves(value)):
        yield trace_arrays(value)
    yield trace_numbers(value)
    if isinstance(value, tuple) and all(type(item) is int for item in value):
        yield Traced(np.array(value, np.int32))


def _refusal(subject: Subject, name: str, working: list[Arguments]) -> tuple[str, str]:
    """The field, if any, that the parameter belongs in, and what a tracer there raises."""
    working = [call for call in working if any(map(is_numeric, leaves(call[name])))]

    def trials(call: Arguments) -> Iterator[Outcome]:
        for form in _traced_forms(call[name]):
            yield under_jit(subject.call, {**trace_arrays(call), name: form})

    def is_scalar(call: Arguments) -> bool:
        return isinstance(call[name], int | float)

    field, raises = "concrete", ""
    for call in sorted(working, key=lambda call: not is_scalar(call)):
        for outcome in trials(call):
            if outcome.raises:
                raises = raises or outcome.raises
            elif is_scalar(call) or not any(map(is_scalar, working)):
                return "", ""
            else:
                field = "concrete_scalar"
    if not raises:
        return "", ""
    call = next(filter(is_scalar, working), working[0])
    # The refusal must not depend on another option.
    for other, parameter in subject.parameters.items():
        if other != name and isinstance(parameter.default, bool | str):
            values = samples.options(parameter)[:1]
            if any(not next(trials({**call, other: value})).raises for value in values):
                return "", ""
    if field == "concrete" and is_scalar(call):
        arrays = (samples.VECTOR, samples.INDICES)
        if any(not next(trials({**call, name: array})).raises for array in arrays):
            field = "concrete_scalar"
    return field, raises


def _dynamic(subject: Subject) -> dict[str, Any]:
    size = next((size for size in SIZES if size in subject.parameters), "")
    if subject.name == "jax.numpy.where":
        return {"size": size}
    if not subject.shaping:
        return {}
    lifts = (size, *LIFTING_FLAGS)
    # `trim_zeros` never works on a tracer.
    base = themed(*subject.calls[0][:2]) if subject.calls else {"filt": samples.VECTOR}
    bare = {name: value for name, value in base.items() if name not in lifts}
    raised = {
        name: under_jit(subject.call, {**on_device(bare), name: trace_numbers(bare[name])}).raises
        for name in subject.shaping
    }
    dynamic = [name for name in subject.shaping if raised[name]]
    on_numpy = {**trace_arrays(bare), **{name: bare[name] for name in dynamic if name != "self"}}
    return {
        "dynamic": dynamic,
        "size": size,
        "dynamic_raises": raised[dynamic[0]] if dynamic else "",
        "dynamic_on_numpy": "self" not in dynamic
        and bool(under_jit(subject.call, on_numpy).raises),
        "lifted_by": next((flag for flag in LIFTING_FLAGS if flag in subject.parameters), ""),
    }


def _result(subject: Subject, varied: dict[str, list[Outcome]]) -> dict[str, Any]:
    template, theme, _ = subject.calls[0]
    if subject.name == "jax.numpy.where":  # With one argument it is `nonzero`.
        return {"result": "array"}
    outcomes = [outcome for _, _, outcome in subject.calls]
    # Some take any pytree, and return its like.
    if next(iter(template.values()), None) is DATA:
        paired = subject.run(themed({**template, next(iter(template)): (DATA, DATA)}, theme))
        outcomes += [] if paired.raises else [paired]
    usual = unanimous(outcome.result for outcome in outcomes)
    flags = [name for name, seen in varied.items() if any(o.result != usual for o in seen)]
    return {"usual_result": usual, "result_flags": flags} if usual and flags else {"result": usual}


def _dtype(subject: Subject) -> str:
    first = subject.templates[0]
    if any(name.endswith("dtype") for name in first):
        return ""
    return dtype_rule(
        {
            ("" if theme is None else kind_of(theme), outcome.kind)
            for template, theme, outcome in subject.calls
            if template is first or not has_data(first)
        }
    )


def _promoting(subject: Subject) -> list[str]:
    """The later parameters that turn the result to floats, though the first holds none."""
    exact = (call for call in subject.calls if call[2].kind in ("bool", "int"))
    template, theme, _ = next(exact, ({}, None, None))
    base = themed(template, theme)

    def floats(leaf: Any) -> Any:
        return np.asarray(leaf, np.float32) if is_numeric(leaf) else leaf

    def promotes(name: str) -> bool:
        values = [base[name]] if name in base else [1, theme]
        trials = ({**base, name: samples.mapped(floats, value)} for value in values)
        return any(subject.run(trial).kind == "float" for trial in trials)

    return [
        name
        for name, parameter in list(subject.parameters.items())[1:]
        if theme is not None
        and parameter.kind not in (Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL)
        and not name.endswith(("dtype", "element_type"))
        and promotes(name)
    ]


def _reads_shape_only(subject: Subject, call: Arguments) -> bool:
    first = next(iter(subject.parameters), "")
    is_array = isinstance(call.get(first), np.ndarray)
    return (
        is_array
        and has_data(subject.templates[0][first])
        and not keeps_batch(subject.call, call, first)
    )


def _shape(subject: Subject) -> str:
    template, theme, _ = subject.calls[0]
    if subject.word in ("where", "select"):
        template = {
            name: DATA if value is samples.MASK else value for name, value in template.items()
        }
    if not template or any(value is not DATA for value in template.values()):
        return ""

    def shape(shapes: list[tuple[int, ...]], **options: Any) -> tuple[int, ...] | None:
        arrays = (np.ones(shape, theme.dtype) for shape in itertools.cycle(shapes))
        return subject.run({**dict(zip(template, arrays, strict=False)), **options}).shape

    cube = [(2, 3, 5)]
    if {"axis", "keepdims"} <= set(subject.parameters) and len(template) == 1:
        found = [shape(cube), shape(cube, axis=1), shape(cube, axis=1, keepdims=True)]
        return "reduce" if found == [(), (2, 5), (2, 1, 5)] else ""
    if {"axis", "axes", "dimension", "shape", "ndmin"} & set(subject.parameters):
        return ""
    spread = len(template) == 1 or shape([(1, 3), (2, 1)]) == (2, 3)
    return "broadcast" if spread and shape([()]) == () and shape([(2, 1, 5)]) == (2, 1, 5) else ""


def _stages(subject: Subject, calls: list[Arguments], place: Callable[[Any], Any]) -> bool:
    outcomes = (under_jit(subject.call, place(call)) for call in calls)
    working = (outcome.traced for outcome in outcomes if not outcome.raises)
    return next(working, False) and all(working)


def _as_python(call: Arguments) -> Any:
    def plain(leaf: Any) -> Any:
        return leaf.item() if isinstance(leaf, np.ndarray) and leaf.ndim == 0 else leaf

    return samples.mapped(plain, call)


def row(name: str, function: Any) -> dict[str, Any] | None:
    """The function's row, or None if no call of it could be made."""
    try:
        subject = Subject(name, function)
    except ValueError:  # It has no signature.
        return None
    if not subject.calls and "filt" not in subject.shaping:
        return None
    spelt = {
        name: "*args" if parameter.kind is parameter.VAR_POSITIONAL else name
        for name, parameter in subject.parameters.items()
    }
    found: dict[str, Any] = {
        "parameters": [
            spelt[name]
            for name, parameter in subject.parameters.items()
            if parameter.kind <= Parameter.VAR_POSITIONAL
        ],
        **_dynamic(subject),
    }
    if not subject.calls:
        return found
    variations = _variations(subject)
    for parameter, working in variations.items():
        is_data = all(has_data(template.get(parameter)) for template in subject.templates)
        if not is_data and parameter not in subject.shaping:
            field, raises = _refusal(subject, parameter, [call for call, _ in working])
            if field:
                found.setdefault(field, {})[spelt[parameter]] = raises
    varied = {
        parameter: [outcome for _, outcome in working if outcome.result]
        for parameter, working in variations.items()
    }
    found.update(_result(subject, varied))
    if found.get("result") == "host":
        return found
    calls = [themed(template, theme) for template, theme, _ in subject.calls]
    calls += [call for working in variations.values() for call, seen in working if seen.result]
    host = [_as_python(call) for call in calls]
    is_method = name.startswith("jax.Array.")
    stages_host = is_method or _stages(subject, host, lambda call: call)
    found["stages"] = stages_host and _stages(subject, calls, on_device)
    found["stages_host"] = found["stages"] if is_method else stages_host
    found["dtype"] = _dtype(subject)
    found["promoting"] = _promoting(subject) if found["dtype"] in ("same", "numeric") else []
    found["shape"] = _shape(subject)
    found["shape_only"] = _reads_shape_only(subject, calls[0])
    found["differentiable"] = keeps_gradient(subject.call, calls[0])
    return found
