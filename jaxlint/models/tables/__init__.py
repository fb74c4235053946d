"""What JAX, NumPy and SciPy do with tracers, as `scripts/probe_jax.py` found by running them.

Each table is a JSON object with one name a line, so a look-up decodes that line alone. A name maps
to its rows, oldest first. A row leaves out the fields that have their default, and names the
`releases` (first and last probed) that it describes unless it describes them all.
"""

import os
from functools import cache
from typing import Any, NamedTuple

from jaxlint.config import Version
from jaxlint.events import Removal


class HostFunction(NamedTuple):
    """A NumPy or SciPy callable, given a tracer of `jit`."""

    # The exception when the first argument is a tracer; "" if that is accepted.
    raises: str = ""
    # "host" (a plain Python value), "array", "tuple" (of arrays), or "" if it varies.
    result: str = ""
    # "bool", "int", "float", "same" as the input, or "".
    dtype: str = ""
    # The JAX function that gave the same values, and the keywords with which it still did.
    twin: str = ""
    twin_keywords: tuple[str, ...] = ()
    # A tracer in a later position raises too, after a NumPy array.
    others_raise: bool = False
    # A parameter that can make the tracer acceptable, as `mode` does for `numpy.take`.
    lifted_by: str = ""


class JaxFunction(NamedTuple):
    """A function of JAX's array libraries, or a method of its arrays."""

    # The positional parameters, in order; a variadic one is "*args".
    parameters: tuple[str, ...]
    # Parameter -> the exception for a tracer there, or inside a tuple there.
    concrete: dict[str, str]
    # The same, for parameters that refuse a traced scalar but take a traced array.
    concrete_scalar: dict[str, str]
    # Parameters whose values decide the result's shape, and the keyword that fixes it instead.
    dynamic: tuple[str, ...] = ()
    size: str = ""
    dynamic_raises: str = ""
    # Without `size`, it raises under jit even on a NumPy array.
    dynamic_on_numpy: bool = False
    # "host" (not an array), "array", "tuple" (of arrays), or "" if it varies.
    result: str = ""
    # "bool", "int", "float", "same" as its data, "numeric" (never Boolean), or "".
    # A `dtype` argument overrides this.
    dtype: str = ""
    # "broadcast" if elementwise, "reduce" if `axis` and `keepdims` decide it, or "".
    shape: str = ""
    # Under jit it returns a tracer even for concrete input; for NumPy or Python input.
    stages: bool = False
    stages_host: bool = False
    # Under `grad` alone, a differentiated input gives a tracer.
    differentiable: bool = False
    # A flag that can make a `dynamic` tracer acceptable, as `strip_zeros` does for `roots`.
    lifted_by: str = ""
    # Where `result` varies with flags alone: what it is when none of them is passed.
    usual_result: str = ""
    result_flags: tuple[str, ...] = ()
    # The parameters after the first whose dtypes are promoted into the result's.
    promoting: tuple[str, ...] = ()
    # It reads only the shape and the dtype of its first argument, so `vmap` does not batch it.
    shape_only: bool = False


class Twin(NamedTuple):
    """The calls of a NumPy, SciPy or `math` function for which JAX's gave the same on every input.

    A verdict is "same"; "flushed" if JAX has zero for a subnormal result of ordinary numbers;
    "wide" if the host's result has more bits; or "" if they differed.
    """

    twin: str
    # What the leading arguments are: "array", "arrays" or "mask".
    operands: tuple[str, ...]
    # The parameters after them.
    options: tuple[str, ...]
    # The operands' dtype -> the verdict.
    exact: dict[str, str]
    # The same, with a Python number in place of each operand in turn.
    with_number: dict[str, list[str]]
    # Option -> the values with which they still agreed, on float32.
    allowed: dict[str, list[object]]
    # Option -> the values that the host takes and JAX does not.
    refused: dict[str, list[object]]


@cache
def twin(name: str, version: Version | None = None) -> Twin | None:
    row = _row("twins", name, version)
    if row is None or "twin" not in row:
        return None
    empty = {"operands": (), "options": ()}
    return Twin(**{**empty, "exact": {}, "with_number": {}, "allowed": {}, "refused": {}, **row})


@cache
def host_function(name: str, version: Version | None = None) -> HostFunction | None:
    """Look up a name such as "numpy.linalg.norm", under that JAX release (None: the newest)."""
    row = _row("host", name, version)
    return None if row is None else HostFunction(**row)


@cache
def jax_function(name: str, version: Version | None = None) -> JaxFunction | None:
    """Look up a name such as "jax.numpy.sum" or "jax.Array.sum" in that release."""
    row = _row("jax", name, version)
    if row is None:
        return None
    return JaxFunction(**{"parameters": (), "concrete": {}, "concrete_scalar": {}, **row})


@cache
def removals() -> dict[str, Removal]:
    """Every name that JAX has dropped; a keyword is spelt `jax.numpy.clip(a_min=)`."""
    import json

    return {
        name: Removal._make([name, *(tuple(f) if isinstance(f, list) else f for f in row)])
        for name, row in json.loads(_text("removed")).items()
    }


def newest_release() -> Version:
    return tuple(_decode("jax", "")[-1])


def first_release(name: str) -> Version:
    """When JAX gained a name; empty if every probed release has it, or if it was not probed."""
    added = _decode("added", name)
    return (
        tuple(added)
        if added
        else max((r.since for r in removals().values() if r.replacement == name), default=())
    )


def has_name(name: str, version: Version | None) -> bool | None:
    """Whether a release (None: the newest) has a dotted name; None if the tables cannot tell."""
    release = (*version, 0, 0)[:3] if version else newest_release()
    if name in removals():
        return None if release < removals()[name].removed else False
    return release >= first if (first := first_release(name)) else None


@cache
def removed_words() -> frozenset[str]:
    """The last word of each removal: a file with none of them names no removal."""
    names = _lines("removed")
    return frozenset(name.rstrip("(=)").replace("(", ".").rpartition(".")[2] for name in names)


@cache
def _text(table: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), f"{table}.json"), encoding="utf-8") as file:
        return file.read()


@cache
def _lines(table: str) -> dict[str, str]:
    """Each name's rows, still as text."""
    pairs = (line[1:].partition('":') for line in _text(table).split("\n")[1:])
    return {name: rows for name, _, rows in pairs if rows}


def _decode(table: str, name: str) -> Any:
    import json

    line = _lines(table).get(name)
    return line and json.loads(line.removesuffix(","))


def _row(table: str, name: str, version: Version | None) -> dict[str, Any] | None:
    rows = _decode(table, name) if name else None
    if rows is None:
        return None
    if "releases" in rows[0]:
        # A release that was not probed gets what the probed ones on either side agree on.
        probed = [tuple(release) for release in _decode(table, "")]
        wanted = (*version, 0, 0)[:3] if version else probed[-1]
        before = max((release for release in probed if release <= wanted), default=probed[0])
        after = min((release for release in probed if release >= wanted), default=probed[-1])
        spans = [[tuple(end) for end in row.pop("releases")] for row in rows]
        rows = [
            row
            for row, (first, last) in zip(rows, spans, strict=True)
            if first <= after and before <= last
        ]
        if not rows:
            return None
    row = _agreed(rows[0], rows[-1])
    return {key: tuple(value) if isinstance(value, list) else value for key, value in row.items()}


def _agreed(older: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    """What two rows both claim. Where both raise, the exception's name is the newer one's."""
    row: dict[str, Any] = {}
    for key, value in newer.items():
        other = older.get(key)
        if other is None:
            continue
        if isinstance(value, dict):
            row[key] = {name: raises for name, raises in value.items() if name in other}
        elif key == "parameters":
            row[key] = value
        elif isinstance(value, list):
            row[key] = [item for item in value if item in other]
        elif value == other or key.endswith("raises"):
            row[key] = value
    return row
