"""Compile a traced function for every device here, and lower it for the platforms that are not."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any

import jax

from .. import faults, journal
from ..protocol import Event, Fault

PLATFORMS = ("cuda", "tpu")
_LACKING = re.compile(r"primitive '([\w-]+)' not found|only (implemented|supported) on")


@functools.cache
def available() -> list[Any]:
    from jax.extend.backend import backends

    return [device for backend in backends() for device in jax.local_devices(backend=backend)]


def compile_everywhere(traced: Any) -> Event:
    """Raises if the function does not compile where JAX would run it."""
    home = _devices_of(traced.lower().compile())
    compiled, refused = list(home), {}
    # A computation that spans several devices cannot be moved to one.
    for device in available() if len(home) == 1 else ():
        if device not in compiled:
            journal.emit({"kind": "alive"})
            try:
                compiled += _compile_on(device, traced)
            except Exception as error:
                refused[_name(device)] = _placed(error, traced)
    lowered, lacking = _lower_elsewhere(traced)
    return {
        "kind": "compiled",
        "devices": [_name(device) for device in available() if device in compiled],
        "refused": refused,
        "lowered": lowered,
        "lacking": lacking,
    }


def _name(device: Any) -> str:
    return f"{device.platform}:{device.id}"


def _devices_of(compiled: Any) -> list[Any]:
    return list(compiled.runtime_executable().local_devices())


def _compile_on(device: Any, traced: Any) -> list[Any]:
    with jax.default_device(device):
        found = _devices_of(traced.lower().compile())
        if device not in found:
            # Its arguments are committed to another device. Its own sharding may tie it there too.
            with contextlib.suppress(Exception):
                found = _devices_of(_uncommitted(traced.jaxpr).lower().compile())
    return found


def _uncommitted(closed: Any) -> Any:
    def like(aval: Any) -> Any:
        return jax.ShapeDtypeStruct(aval.shape, aval.dtype, weak_type=aval.weak_type)  # type: ignore[no-untyped-call]

    def run(constants: Any, arguments: Any) -> Any:
        return jax.core.eval_jaxpr(closed.jaxpr, constants, *arguments)

    constants = [like(variable.aval) for variable in closed.jaxpr.constvars]
    return jax.jit(run).trace(constants, [like(aval) for aval in closed.in_avals])


def _lower_elsewhere(traced: Any) -> tuple[list[str], dict[str, Fault]]:
    with contextlib.suppress(Exception):
        traced.lower(lowering_platforms=PLATFORMS)
        return list(PLATFORMS), {}
    lowered, lacking = [], {}
    for platform in PLATFORMS:
        try:
            traced.lower(lowering_platforms=(platform,))
        except Exception as error:
            # A callback needs the platform's run time to be lowered, which is no fault of the code.
            if isinstance(error, NotImplementedError) and "callback" not in str(error).lower():
                lacking[platform] = _placed(error, traced)
        else:
            lowered.append(platform)
    return lowered, lacking


def _placed(error: Exception, traced: Any) -> Fault:
    """A lowering error has none of the user's frames, but the operation that it names has."""
    fault = faults.describe(error)
    named = _LACKING.search(str(error))
    for operation in _operations(traced.jaxpr.jaxpr, []) if named else ():
        name = operation[-1].primitive.name
        if named and (named[1] == name or (not named[1] and f"{name} " in str(error).lower())):
            for equation in operation:
                frames = getattr(equation.source_info.traceback, "frames", [])
                for frame in frames:
                    file, row = journal.project_file(frame.file_name), frame.line_num
                    if file:
                        fault["frames"] = [(file, row, 0, row, 0, frame.function_name)]
                        break
            break
    return fault


def _operations(jaxpr: Any, outer: list[Any]) -> Iterator[list[Any]]:
    """Each equation, after the equations that contain it."""
    for equation in jaxpr.eqns:
        yield [*outer, equation]
        for value in equation.params.values():
            for part in value if isinstance(value, (tuple, list)) else (value,):
                inner = getattr(part, "jaxpr", part)
                if hasattr(inner, "eqns"):
                    yield from _operations(inner, [*outer, equation])
