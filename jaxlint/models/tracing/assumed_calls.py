"""Calls a transformed function that nothing calls, taking its parameters for arrays."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import copy
from itertools import takewhile

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import constant, is_none
from jaxlint.engine.core.state import Run
from jaxlint.engine.semantics import parameters
from jaxlint.events import BadArgument, Event
from jaxlint.models.python import type_hints
from jaxlint.models.python.signatures import underlying
from jaxlint.models.tracing.arguments import PerhapsNone
from jaxlint.models.tracing.transform_call import call_wrap, cross
from jaxlint.models.tracing.transform_spec import TRANSFORMS, AssumedCall, Role
from jaxlint.values import (
    BOOL,
    STAGED,
    UNKNOWN,
    UNSUPPLIED,
    Confidence,
    Function,
    Host,
    Partial,
    Unknown,
    Value,
    Wrap,
)


def assume_call(frame: Frame, wrap: Wrap) -> None:
    """Call with the required arguments, and then, for what that would hide, with all of them."""
    target = wrap.target
    transform = TRANSFORMS[wrap.transform]
    if not transform.traces_alone:
        return
    if target is None:
        # A library's function, such as a model's `apply`, may yet call the project's.
        call_wrap(wrap, AssumedCall(frame, wrap.site.node, [UNSUPPLIED], None, UNKNOWN, UNKNOWN))
        return
    optional = parameters.default_nodes(target.node.args)
    _call_without(frame, wrap, target, optional)
    # Whoever wraps another module's function does so for the calls that they have in mind.
    if optional and transform.kind == STAGED and wrap.site.path == target.site.path:
        frame.run.context = frame.run.context._replace(
            doubt=min(frame.run.context.doubt, Confidence.LATENT)
        )
        _call_without(frame, wrap, target, ())


def with_defaults_replaced(frame: Frame, wrap: Wrap) -> None:
    """Keep, of an assumed call, what befalls the parameters that have defaults."""
    optional = parameters.default_nodes(wrap.target.node.args) if wrap.target else {}
    with _only_what_befalls(frame.run, wrap, optional):
        assume_call(frame, wrap)


def _open_settings(run: Run, wrap: Wrap) -> list[str]:
    """The parameters of a jitted function that are not static, though their defaults are plain."""
    target, transform = wrap.target, TRANSFORMS.get(wrap.transform)
    if target is None or wrap.inner is not target or not (transform and transform.compiles):
        return []
    roles, names = transform.roles(wrap), wrap.names
    return [
        name
        for name in parameters.default_nodes(target.node.args)
        if roles(names.index(name) if name in names else None, name, len(names)) is Role.TRACE
        and _is_plain(parameters.default_of(run, target, name))
    ]


def _is_plain(default: Value | None) -> bool:
    return isinstance(default, (Function, Wrap, Partial)) or constant(default) is not None


def with_settings_passed(frame: Frame, wrap: Wrap) -> None:
    """Call a library's function as a user does who sets those parameters."""
    if wrap.target is not None and (settings := _open_settings(frame.run, wrap)):
        optional = parameters.default_nodes(wrap.target.node.args)
        with _only_what_befalls(frame.run, wrap, settings):
            _call_without(frame, wrap, wrap.target, optional.keys() - settings)


def _call_without(frame: Frame, wrap: Wrap, target: Function, skipped: Collection[str]) -> None:
    written = target.node.args
    _, count, bound = underlying(wrap.inner)
    positional = parameters.positional_names(written)[count:]
    keywords = [*positional[len(wrap.names) :], *(p.arg for p in written.kwonlyargs)]
    leading = list(takewhile(lambda name: name not in skipped, wrap.names))
    args = [_unsupplied(frame, target, name) for name in leading]
    named = (name for name in (*wrap.names[len(leading) :], *keywords) if name not in bound)
    kwargs: dict[str, Value] = {name: UNSUPPLIED for name in named if name not in skipped}
    rest, more = (UNKNOWN if s and not skipped else None for s in (written.vararg, written.kwarg))
    call_wrap(wrap, AssumedCall(frame, wrap.site.node, args, kwargs, rest, more))


@contextmanager
def _only_what_befalls(run: Run, wrap: Wrap, names: Collection[str]) -> Iterator[None]:
    start = len(run.events)
    run.lower_ceiling()
    try:
        yield
    finally:
        news = run.events[start:]
        run.events[start:] = [one for one in news if not _culprits(one, wrap).isdisjoint(names)]


def _culprits(event: Event, wrap: Wrap) -> set[str]:
    if isinstance(event, BadArgument):
        return {event.argument.name} if event.wrap is wrap and event.raises else set()
    sources = getattr(getattr(event, "value", None), "sources", ()) if event.raises else ()
    return {origin.name for origin in sources if origin.trace.wrap is wrap}


def stand_in(run: Run, function: Function, parameter: ast.arg) -> Value:
    """What an uncalled function is given. A default that is a function is one thing it will get."""
    default = parameters.default_of(run, function, parameter.arg)
    if isinstance(default, (Function, Wrap, Partial)):
        return default
    value = type_hints.annotated(run, function.scope, parameter.annotation)
    if default and is_none(default) and isinstance(value, (Unknown, Host)):
        value = copy(value)
        run.notes(PerhapsNone).add(value)
    return value


def with_open_flags(wrap: Wrap, call: Call) -> None:
    """Repeat a call with its static flags undecided. A fault behind one waits for another call."""
    run = call.frame.run
    roles = TRANSFORMS[wrap.transform].roles(wrap)

    def opened(position: int | None, name: str, value: Value) -> Value:
        static = roles(position, name, len(call.args)) is Role.STATIC
        return BOOL if static and isinstance(constant(value), bool) else value

    args = [opened(position, "", value) for position, value in enumerate(call.args)]
    kwargs = {name: opened(None, name, value) for name, value in call.kwargs.items()}
    start = len(run.events)
    run.lower_ceiling()
    cross(wrap, Call(call.frame, call.node, args, kwargs, call.rest, call.more))
    # This call is not one of the program's.
    run.events[start:] = [event for event in run.events[start:] if event.raises]


def _unsupplied(frame: Frame, target: Function, name: str) -> Value:
    first = parameters.positional_names(target.node.args)[0]
    if target.owner is not None and name == first and name in ("self", "cls"):
        return (
            type_hints.synthetic_instance(frame.run, target.owner)
            if name == "self"
            else target.owner
        )
    return UNSUPPLIED
