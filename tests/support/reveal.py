"""`reveal_type(x)` in a test program: what jaxlint infers for `x`, and what `x` really is."""

import numbers
import sys
from collections import defaultdict
from contextlib import contextmanager
from unittest import mock

from jaxlint import values as v
from jaxlint.models import registry

KINDS = {
    v.STAGED: "staged",
    v.BATCHED: "batched",
    v.DIFFERENTIATED: "differentiated",
    v.REPLICATED: "replicated",
}
BRACKETS = {"tuple": "({})", "list": "[{}]"}
HOST_TYPES = {"bool": bool, "int": numbers.Integral, "float": float, "str": str}

_inferred = defaultdict(list)


@registry.model("typing.reveal_type")
def _record(call):
    value = call.arg(0)
    # Described at once, since the program may go on to change it.
    _inferred[call.frame.site(call.node).path, call.node.lineno].append(_described(value))
    return value


@contextmanager
def inferring():
    """Collects, by path and row, the text and the `admits` test of each value that is inferred."""
    _inferred.clear()
    yield _inferred


@contextmanager
def observing(inferred):
    """Collects, by path and row, the real values that no inferred one admits."""
    unforeseen = {}

    def reveal_type(real):
        caller = sys._getframe(1)
        place = caller.f_code.co_filename, caller.f_lineno
        misses = unforeseen.setdefault(place, [])
        if not any(admits(real) for _, admits in inferred[place]):
            misses.append(repr(real))
        return real

    with mock.patch("typing.reveal_type", reveal_type):
        yield unforeseen


def notation(value):
    return _described(value)[0]


def _described(value):
    """A value's text, and a function that tells whether it may stand for a real object."""
    match value:
        case v.Const(value=constant):
            return repr(constant), lambda real: type(real) is type(constant) and real == constant
        case v.Host():
            return (
                value.type,
                lambda real: (
                    not _is_tracer(real) and isinstance(real, HOST_TYPES.get(value.type, object))
                ),
            )
        case v.Array():
            text = f"{'numpy' if value.numpy else 'jax'} {_layout(value)}"
            return text, lambda real: _is_array(real, value.numpy) and _fits(value, real)
        case v.Tracer():
            return _tracer(value)
        case v.Union():
            texts, tests = zip(*map(_described, value.options), strict=True)
            return " | ".join(sorted(texts)), lambda real: any(test(real) for test in tests)
        case v.Seq():
            return _sequence(value)
        case v.Dict():
            return _dict(value)
        case v.Instance():
            cls = value.cls
            name = cls.node.name if isinstance(cls, v.Class) else cls.name.rpartition(".")[2]
            return f"{name}()", lambda real: name in [c.__name__ for c in type(real).__mro__]
        case v.Function():
            return f"def {value.name}", callable
        case v.Unknown():
            return "unknown", lambda real: True
    raise NotImplementedError(f"no notation for {type(value).__name__}")


def _tracer(value):
    text = "+".join(word for bit, word in KINDS.items() if value.kinds & bit)
    text += " tree" if value.opaque else f" {_layout(value)}"
    if value.confidence is not v.Confidence.OBSERVED:
        text = f"{value.confidence.name.lower()} {text}"
    if value.opaque or value.confidence < v.Confidence.ASSUMED:
        return text, lambda real: True
    return text, lambda real: _is_tracer(real) and _fits(value, real)


def _sequence(value):
    items, rest = [*map(_described, value.items)], value.rest and _described(value.rest)
    texts = [text for text, _ in items] + ([f"*{rest[0]}"] if rest else [])
    kind = value.type

    def admits(real):
        if kind not in BRACKETS:
            return True
        if not isinstance(real, tuple if kind == "tuple" else list):
            return False
        if rest:
            return all(map(rest[1], real))
        return len(real) == len(items) and all(
            test(item) for (_, test), item in zip(items, real, strict=True)
        )

    return BRACKETS.get(kind, kind + "({})").format(", ".join(texts)), admits


def _dict(value):
    entries = {key: _described(entry) for key, entry in value.entries.items()}
    rest = value.rest and _described(value.rest)
    texts = [f"{key!r}: {text}" for key, (text, _) in entries.items()]
    texts += [f"**{rest[0]}"] if rest else []

    def admits(real):
        return (
            isinstance(real, dict)
            and (rest or real.keys() == entries.keys())
            and all(entries.get(key, rest)[1](entry) for key, entry in real.items())
        )

    return f"{{{', '.join(texts)}}}", admits


def _layout(array):
    lengths = ["..."] if array.shape is None else ["?" if n is None else n for n in array.shape]
    return f"{array.dtype or '?'}[{', '.join(map(str, lengths))}]"


def _fits(array, real):
    kinds = {"bool": "b", "int": "iu", "float": "f", "str": "SU"}
    if array.dtype is not None and real.dtype.kind not in kinds[array.dtype]:
        return False
    return array.shape is None or (
        len(array.shape) == real.ndim
        and all(n in (None, length) for n, length in zip(array.shape, real.shape, strict=True))
    )


def _is_tracer(real):
    import jax

    return isinstance(real, jax.core.Tracer)


def _is_array(real, numpy):
    import jax
    import numpy as np

    kind = (np.ndarray, np.generic) if numpy else jax.Array
    return isinstance(real, kind) and not _is_tracer(real)
