"""What all transforms share: wrapping a function, and taking a call's arguments into a trace."""

from __future__ import annotations

import ast
from collections.abc import Callable

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.heap import MAX_ITEMS
from jaxlint.engine.core.lattice import constant, unknown_from
from jaxlint.engine.core.memo import remembered
from jaxlint.engine.core.state import Context, Run
from jaxlint.engine.semantics import calls, parameters
from jaxlint.events import Argument, Crossed
from jaxlint.models.python.signatures import free_names, underlying
from jaxlint.models.tracing import captures, donation, recompilation, varying_shapes
from jaxlint.models.tracing.arguments import Entry
from jaxlint.models.tracing.lift_lower import check_result, lower
from jaxlint.models.tracing.pytrees import map_tree
from jaxlint.models.tracing.transform_spec import TRANSFORMS, AssumedCall, Role, Roles
from jaxlint.values import (
    BOOL,
    STAGED,
    TRUE,
    UNKNOWN,
    Confidence,
    Const,
    Dict,
    Function,
    Host,
    Instance,
    Native,
    Partial,
    Seq,
    Site,
    Trace,
    Value,
    Wrap,
)

# An assumed call is followed through the transforms of so many modules.
MAX_RELAYS = 16


class FlaggedCalls(dict[Site, tuple[Wrap, Call]]):
    """For each jit, the first outermost call that gives it a static `True` or `False`."""

    def __init__(self) -> None:
        self._flags: dict[Site, set[tuple[str, object]]] = {}

    def note(self, wrap: Wrap, call: Call, arguments: list[Argument]) -> None:
        given = {(a.name, constant(a.value)) for a in arguments if a.static}
        if flags := {(name, value) for name, value in given if isinstance(value, bool)}:
            self.setdefault(wrap.site, (wrap, call))
            self._flags.setdefault(wrap.site, set()).update(flags)

    def one_sided(self) -> list[tuple[Wrap, Call]]:
        """Those with a flag that no call has given its other value."""
        flags = self._flags
        return [
            one
            for at, one in self.items()
            if any((n, not v) not in flags[at] for n, v in flags[at])
        ]


class OpenCalls(dict[Site, Wrap]):
    """The jitted functions that some call gives unknown keywords, which may replace defaults."""


def make_wrap(call: Call, transform: str, inner: Value, options: dict[str, Value]) -> Wrap:
    frame = call.frame
    function, _, _ = underlying(inner)
    names = free_names(inner)
    if names is None:
        options = {**options, "unknown signature": UNKNOWN}
    target = function if isinstance(function, Function) else None
    wrap = Wrap(transform, frame.site(call.node), inner, options, target, names or [])
    # A transform that does not trace by itself leaves the one inside it to be analysed.
    consumed = inner if getattr(TRANSFORMS.get(transform), "traces_alone", True) else None
    while isinstance(consumed, Partial):
        consumed = consumed.function
    if isinstance(consumed, Wrap):
        # It is called whenever the new one is, with arguments that the new one has seen to.
        consumed.calls += 1
    if not frame.run.muted:
        frame.run.wraps.append((wrap, frame.run.context))
    return wrap


def wrapper(*positional: str) -> Callable[[Call], Value]:
    """The model of a transform that is called on a function, or on options and then a function."""

    def apply(call: Call, transform: str = "") -> Value:
        transform = transform or call.name
        options = dict(zip(positional, call.args[1:], strict=False)) | call.kwargs
        for keyword in getattr(call.node, "keywords", ()):
            given = options.get(keyword.arg)
            if isinstance(given, Seq) and (steps := _written_range(keyword.value)):
                options[keyword.arg] = Seq(given.type, [*map(Const, steps)])
        if call.open:
            options["**"] = UNKNOWN
        function = call.args[0] if call.args else options.pop("fun", None) or options.pop("f", None)
        if function is not None:
            return make_wrap(call, transform, function, options)
        if call.rest is not None:
            return UNKNOWN

        def later(late: Call) -> Value:
            whole = Call(late.frame, late.node, late.args[:1], call.kwargs | late.kwargs)
            whole.more = call.more
            return apply(whole, transform) if late.args else UNKNOWN

        return Native(later)

    return apply


def _written_range(node: ast.expr) -> range | None:
    """The positions in `range(2, 9)` or a tuple of that, which are too many for a loop to keep."""
    match node:
        case ast.Call(ast.Name("tuple" | "list"), [inner], []):
            return _written_range(inner)
        case ast.Call(ast.Name("range"), [_] | [_, _] as written, []):
            bounds = [one.value if isinstance(one, ast.Constant) else None for one in written]
            whole = [bound for bound in bounds if type(bound) is int and bound <= MAX_ITEMS]
            return range(*whole) if whole == bounds else None
    return None


def call_wrap(wrap: Wrap, call: Call) -> Value:
    transform = TRANSFORMS[wrap.transform]
    run = call.frame.run
    if run.premise and len(run.stack) > MAX_RELAYS and _is_left_to_its_module(wrap, run):
        # The calls on the way have not shown all that their functions do.
        for event in run.events:
            if isinstance(event, Crossed) and event.premise == run.premise:
                event.doubtful = True
        return unknown_from(call.values)
    if not (isinstance(call, AssumedCall) or run.muted or _is_doubtful(wrap, run.context)):
        wrap.calls += 1
    if transform.call is not None:
        return transform.call(wrap, call)
    if (
        run.context.trace is not None
        and wrap.target is not None
        and wrap.target.scope.parent is None
        and wrap.inner is wrap.target
    ):
        return remembered(call, wrap, cross)
    return cross(wrap, call)


def _is_left_to_its_module(wrap: Wrap, run: Run) -> bool:
    """Whether an assumed call has come so far that the function's own assumed call is as good."""
    is_own = wrap.target is not None and wrap.target.scope.parent is None
    if not is_own or not TRANSFORMS[wrap.transform].compiles or wrap.site.path == run.path:
        return False
    trace, modules = run.context.trace, set[str]()
    while trace is not None:
        modules.add(trace.wrap.site.path)
        trace = trace.parent
    return len(modules) > MAX_RELAYS and wrap.site.path not in modules


def _is_doubtful(wrap: Wrap, context: Context) -> bool:
    """Whether a top-level jitted function is called behind undecided tests in another's trace."""
    top_level = wrap.target is not None and wrap.target.scope.parent is None
    conditional = context.trace is not None and context.undecided > 0
    return top_level and conditional and TRANSFORMS[wrap.transform].compiles


def trace_body(
    call: Call, function: Value, *args: Value, transform: str = "", endless: bool = False
) -> Value:
    """Trace a function that is handed to the transform being called, as a `scan` body is.

    It is `endless` if it is the body of a loop whose number of steps is not known when traced.
    """
    options: dict[str, Value] = {"endless": TRUE} if endless else {}
    wrap = make_wrap(call, transform or call.name, function, options)
    return call_wrap(wrap, Call(call.frame, call.node, list(args)))


def wrap_attribute(wrap: Wrap, node: ast.AST, name: str) -> Value:
    if name == "__wrapped__" and getattr(node, "value", None) is wrap.site.node:
        # It is unwrapped on the spot, so nothing can call it.
        wrap.calls += 1
    if name in ("lower", "trace", "eval_shape"):
        return Native(lambda call: _lowered(wrap, call))
    return wrap.inner if name == "__wrapped__" else UNKNOWN


def by_shape(call: Call) -> Call:
    """A call that traces and does not run, for which any `shape` and `dtype` make an array."""

    def leaf(value: Value, path: str) -> Value:
        described = isinstance(value, Instance) and {"shape", "dtype"} <= value.fields.keys()
        return UNKNOWN if described else value

    def tree(value: Value) -> Value:
        plain = not isinstance(value, (Seq, Dict))
        return leaf(value, "") if plain else map_tree(call.frame, call.node, value, leaf)

    kwargs = {name: tree(value) for name, value in call.kwargs.items()}
    return type(call)(call.frame, call.node, [*map(tree, call.args)], kwargs, call.rest, call.more)


def _lowered(wrap: Wrap, call: Call) -> Value:
    run = call.frame.run
    before, run.context = run.context, run.context._replace(jit_disabled=False, repeated=False)
    # Nothing runs, so nothing is donated.
    options = {name: value for name, value in wrap.options.items() if "donate" not in name}
    written, wrap.options = wrap.options, options
    try:
        call_wrap(wrap, by_shape(call))
    finally:
        wrap.options = written
    run.context = before
    return UNKNOWN


def cross(wrap: Wrap, call: Call, sure: Confidence = Confidence.OBSERVED) -> Value:
    """Run a transformed function on a call's arguments, being so `sure` that it is traced."""
    frame, run = call.frame, call.frame.run
    transform = TRANSFORMS[wrap.transform]
    outer = run.context
    assumed = isinstance(call, AssumedCall)
    roles = transform.roles(wrap)
    call = _with_required(wrap, call)
    arguments = _arguments(wrap, call, roles)
    event = Crossed(wrap, [argument for argument, _ in arguments], assumed, call.open)
    event.doubtful = _is_doubtful(wrap, outer)
    frame.emit(call.node, event)
    is_outermost = outer.trace is None and transform.compiles and not (run.muted or outer.catching)
    if is_outermost:
        run.notes(FlaggedCalls).note(wrap, call, event.arguments)
    is_open = call.more is not None and transform.compiles and not (assumed or run.muted)
    if is_open and not outer.catching and _leaves_a_default(wrap, event.arguments):
        run.notes(OpenCalls).setdefault(wrap.site, wrap)
    if transform.eager and outer.jit_disabled:
        return calls.call(wrap.inner, call)
    if transform.accepts is not None and not transform.accepts(wrap, call):
        return UNKNOWN
    run.traces += 1
    trace = Trace(wrap, transform.kind, outer.trace, run.tick(), len(run.stack))
    inside = outer._replace(
        trace=trace, staging=outer.staging or transform.kind == STAGED, repeated=False
    )
    if outer.trace is None and not assumed:
        # Whatever it took to get here, JAX traces this call when it is made.
        doubt = (
            Confidence.MAYBE
            if recompilation.is_off(run) and transform.eager
            else Confidence.OBSERVED
        )
        inside = inside._replace(doubt=doubt, guards=frozenset(), undecided=0)
    watch = (
        recompilation.Watch(wrap, call, event.arguments)
        if transform.compiles and not assumed
        else None
    )
    run.context = inside._replace(doubt=min(inside.doubt, sure))
    try:
        entry = Entry(call, trace, transform)
        values = [entry.take(argument, role) for argument, role in arguments]
        if outer.trace is None and outer.doubt <= Confidence.MAYBE:
            # What chose this call may have settled its flags too.
            values = [BOOL if isinstance(v, Host) and v.type == "bool" else v for v in values]
        count = sum(argument.position is not None for argument, _ in arguments)
        kwargs = dict(zip(call.kwargs, values[count:], strict=True))
        rest, more = call.rest and UNKNOWN, call.more and UNKNOWN
        inner = Call(frame, call.node, values[:count], kwargs, rest, more)
        if assumed and wrap.target:
            inner.frame, inner.node = Frame(run, wrap.target.scope.module.scope), wrap.target.node
        result = calls.call(wrap.inner, inner)
        if transform.strict:
            check_result(frame, call.node, wrap, result)
        if transform.inspect is not None:
            result = transform.inspect(wrap, call, values, result)
    finally:
        run.context = outer
        trace.finished = True
        if watch is not None:
            watch.stop()
    if outer.trace is None and not assumed and not run.muted:
        _after_a_call_from_the_host(wrap, call, event.arguments, result)
    arrays_only = any(role is Role.ARRAYS for _, role in arguments)
    result = lower(frame, call.node, trace, result, transform.axes is None, arrays_only)
    return result if transform.finish is None else transform.finish(wrap, call, result)


def _after_a_call_from_the_host(
    wrap: Wrap, call: Call, arguments: list[Argument], result: Value
) -> None:
    run = call.frame.run
    if run.has_donated and not wrap.transform.endswith(("eval_shape", "make_jaxpr")):
        donation.check_arguments(call, arguments, result)
    if wrap.transform.startswith("jax.lax."):
        recompilation.check_rebuilt_body(wrap, call)
    if not wrap.transform.endswith(("jit", "pmap")) or recompilation.is_off(run):
        return
    captures.check(wrap, call, arguments)
    if run.context.repeated:
        varying_shapes.check(wrap, call, arguments)
    if not wrap.options.keys().isdisjoint(("donate_argnums", "donate_argnames")):
        donation.donate(wrap, call, arguments, result)


def _leaves_a_default(wrap: Wrap, arguments: list[Argument]) -> bool:
    if wrap.target is None or wrap.inner is not wrap.target or wrap.target.scope.parent:
        return False
    optional = parameters.default_nodes(wrap.target.node.args)
    return bool(optional.keys() - {argument.name for argument in arguments})


def _with_required(wrap: Wrap, call: Call) -> Call:
    """Whatever is behind `**`, it fills the keyword-only parameters that must be filled."""
    if call.more is None or wrap.target is None or wrap.inner is not wrap.target:
        return call
    written = wrap.target.node.args
    optional = parameters.default_nodes(written)
    required = {p.arg: call.more for p in written.kwonlyargs if p.arg not in optional}
    return type(call)(
        call.frame, call.node, call.args, required | call.kwargs, call.rest, call.more
    )


def _arguments(wrap: Wrap, call: Call, roles: Roles) -> list[tuple[Argument, Role]]:
    args = call.args
    if call.rest is not None and wrap.target is not None:
        # Whatever is behind the star, it fills the parameters that must be filled.
        optional = parameters.default_nodes(wrap.target.node.args)
        unfilled = [
            n for n in wrap.names[len(args) :] if n not in optional and n not in call.kwargs
        ]
        args = args + [call.rest] * len(unfilled)
    given: list[tuple[int | None, str, Value]] = [
        (
            position,
            wrap.names[position] if position < len(wrap.names) else f"argument {position + 1}",
            value,
        )
        for position, value in enumerate(args)
    ]
    given += [(None, name, value) for name, value in call.kwargs.items()]
    written = not isinstance(call, AssumedCall) and call.node is not wrap.site.node
    found = []
    for position, name, value in given:
        role = roles(position, name, len(args))
        node = call.operand(position, name) if written else None
        traced = role in (Role.TRACE, Role.ARRAYS)
        found.append((Argument(name, position, value, node, role is Role.STATIC, traced), role))
    return found
