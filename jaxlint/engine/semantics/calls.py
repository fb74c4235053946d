"""Calls: which ones to follow, and running a function's body."""

from __future__ import annotations

import ast
from collections.abc import Callable

from jaxlint.engine.core import generators, patches, usage
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.heap import OutOfSight
from jaxlint.engine.core.lattice import (
    about,
    capped,
    first_tracer,
    is_none,
    join,
    join_all,
    probable_result,
)
from jaxlint.engine.core.memo import remembered
from jaxlint.engine.core.state import Run
from jaxlint.engine.core.widening import widened
from jaxlint.engine.semantics import objects, parameters
from jaxlint.events import Activation
from jaxlint.values import (
    NONE,
    UNKNOWN,
    Alias,
    Array,
    Class,
    Confidence,
    Const,
    Descriptor,
    Dict,
    External,
    Function,
    Instance,
    Native,
    Obscured,
    Partial,
    Probable,
    Scope,
    Seq,
    Tracer,
    Union,
    Unknown,
    Value,
    Wrap,
)

MAX_DEPTH = 1_200
# How often one function, and closures of one definition, may be on the stack at once.
MAX_RECURSION, MAX_NAMESAKES = 3, 8


def call(callee: Value, site: Call) -> Value:
    run = site.frame.run
    if type(callee) is External or type(callee) is Wrap:
        return run.library.call(callee, site)
    if type(callee) is Function:
        return _call_function(callee, site)
    if type(callee) is Partial:
        return _call_partial(callee, site)
    if isinstance(callee, Native):
        callee.calls += 1
        return callee.run(site)
    if type(callee) is Class:
        return objects.instantiate(callee, site)
    if type(callee) is Instance:
        method = objects.method(site.frame, site.node, callee, "__call__")
        if method is not None:
            return call(method, site)
    elif type(callee) is Union:
        return _call_one_of(callee, site)
    elif type(callee) is Obscured:
        run.structure_unsure = True
        return on_a_guess(callee.function, _perhaps_converted(site))
    elif type(callee) is Probable and (callee.function or callee.like):
        guess = callee.function or objects.get(site.frame, site.node, callee, "__call__")
        if not isinstance(guess, Unknown):
            return join(UNKNOWN, on_a_guess(guess, site))
    elif type(callee) is Probable and not site.values:
        # It was no array after all, and is given none.
        return UNKNOWN
    elif type(callee) is Alias:
        return call(callee.origin, site)
    elif type(callee) is Descriptor:
        return call(callee.function, site)
    return unfollowed(site, callee)


def _perhaps_converted(site: Call) -> Call:
    """A decorator that is out of sight may be a `jit`, behind which no array is NumPy's."""

    def passed(value: Value) -> Value:
        return UNKNOWN if isinstance(value, Array) and value.numpy else value

    kwargs = {name: passed(value) for name, value in site.kwargs.items()}
    return Call(site.frame, site.node, [*map(passed, site.args)], kwargs, site.rest, site.more)


def unfollowed(site: Call, callee: Value = UNKNOWN, reason: str = "") -> Value:
    """The result of code that cannot be seen."""
    run = site.frame.run
    run.library.unfollowed(site)
    values = site.values
    generators.exhaust(run, values)
    for value in values:
        if type(value) is Class:
            value.traits.escaped = True
        elif type(value) is Instance:
            run.cached(OutOfSight).append(value)
        elif type(value) is Partial and value.kind == "method":
            patches.forget_stores(site.frame, value.function, value.args[0])
    reason = reason or ("it has no model" if site.name else "what is called is unknown")
    is_method = isinstance(callee, (Probable, Instance))
    result = _lost(site, [callee, *values] if is_method else [*values, callee], reason)
    if type(result) is Probable and result.tracer is not None and not run.muted:
        for value in values:
            _perhaps_applied(site, value, Probable(result.about, result.tracer, None))
    return result


def _perhaps_applied(site: Call, value: Value, argument: Probable) -> None:
    """Unseen code that gets a function beside a tracer probably applies the one to the other."""
    function, bound, named = value, 0, set[str]()
    while type(function) is Partial:
        bound, named = bound + len(function.args), named | function.kwargs.keys()
        function = function.function
    if type(function) is Function:
        given = named | parameters.default_nodes(function.node.args).keys()
        free = parameters.positional_names(function.node.args)[bound:]
        arrays = [name for name in free if name not in given]
        args: list[Value] = [UNKNOWN if usage.is_size(function, n) else argument for n in arrays]
        on_a_guess(value, Call(site.frame, site.node, args, more=UNKNOWN))


def _lost(site: Call, inputs: list[Value], reason: str) -> Value:
    """Note a call that takes a tracer out of sight, and guess at its result."""
    run = site.frame.run
    if run.context.trace is not None and not run.muted and any(map(first_tracer, site.values)):
        run.unfollowed.setdefault(site.frame.site(site.node), reason)
    result = probable_result(inputs)
    if type(result) is Probable and result.like is not None:
        # As in `replace(config, steps=3)`, the call may change the fields that it names.
        named = {*site.kwargs, *(v.value for v in site.args if type(v) is Const)}
        like = result.like
        fields = {name: UNKNOWN if name in named else v for name, v in like.fields.items()}
        result.like = like.with_fields(fields, run.clock)
    return result


def on_a_guess(callee: Value, site: Call) -> Value:
    """Call what is probably, but not surely, called. Its faults and its result are in doubt."""
    run = site.frame.run
    before = run.context
    run.doubt(Confidence.LATENT)
    try:
        result = call(callee, site)
    finally:
        run.context = before
    return capped(result, Confidence.LATENT) if type(result) is Tracer else result


def each(run: Run, union: Union, apply: Callable[[Value], Value]) -> Value:
    """Apply an operation to every option but None, not knowing which one is there."""
    live = [option for option in union.options if not is_none(option)]
    return apply(live[0]) if len(live) == 1 else each_option(run, Union(tuple(live)), apply)


def each_option(run: Run, union: Union, apply: Callable[[Value], Value]) -> Value:
    before = run.context
    # A choice between outside libraries is made to suit the values.
    chosen_to_fit = all(type(option) is External for option in union.options)
    run.doubt(Confidence.GUARDED if chosen_to_fit else Confidence.MAYBE)
    result = join_all([apply(option) for option in union.options])
    run.context = before
    return result


def _call_one_of(callee: Union, site: Call) -> Value:
    """The tests on the way here may be those that chose among transforms, so that only one fits."""
    run = site.frame.run
    ceiling, is_choice = run.ceiling, sum(type(one) is Wrap for one in callee.options) > 1
    if is_choice and run.context.undecided and run.context.trace is None:
        run.ceiling = Confidence.MAYBE
    try:
        return each(run, callee, lambda option: call(option, site))
    finally:
        if run.ceiling is Confidence.MAYBE:
            run.ceiling = ceiling


def _call_partial(callee: Partial, site: Call) -> Value:
    kwargs = {**callee.kwargs, **site.kwargs} if callee.kwargs else site.kwargs
    if callee.kind == "open":
        return call(
            callee.function, Call(site.frame, site.node, callee.args, kwargs, UNKNOWN, UNKNOWN)
        )
    whole = Call(site.frame, site.node, callee.args + site.args, kwargs, site.rest, site.more)
    return call(callee.function, whole)


def _call_function(function: Function, site: Call) -> Value:
    run = site.frame.run
    node = function.node
    if run.facts is not None:
        run.facts.callees.setdefault(site.node, []).append(function)
    context = run.context
    if context.doubt is Confidence.GUARDED:
        return _skipped(site, "it lies behind too many tests that cannot be decided")
    if run.active.get(node) and _is_runaway(run, function):
        # Its result is like that of the other paths, be that traced or not.
        return Unknown(about([_skipped(site, "it is a recursion")]))
    if len(run.stack) > MAX_DEPTH:
        return _skipped(site, "the calls are nested too deeply")
    if not (run.stack or context.trace):
        return _enter(function, site)
    if function.scope.parent is not None or run.muted:
        return widened(site, function, _enter)
    return remembered(site, function, _run)


def _run(function: Function, site: Call) -> Value:
    return widened(site, function, _enter)


def _skipped(site: Call, reason: str) -> Value:
    """The result of a call that is in sight but not followed. It may have filled its arguments."""
    generators.exhaust(site.frame.run, site.values)
    for value in site.args:
        is_list = isinstance(value, Seq) and value.type == "list"
        if (
            isinstance(value, (Seq, Dict))
            and not value.members
            and (is_list or type(value) is Dict)
        ):
            value.rest = UNKNOWN
            site.frame.run.written.append(value)
    return _lost(site, site.values, reason)


def _is_runaway(run: Run, function: Function) -> bool:
    """Whether to stop a recursion. One that undecided tests steer would branch without end."""
    if run.active[function.node] >= MAX_NAMESAKES:
        return True
    # What ran before the trace began had other values.
    trace = run.context.trace
    while trace is not None and trace.parent is not None:
        trace = trace.parent
    depth = sum(a.function is function for a in run.stack[trace.depth if trace else 0 :])
    if run.context.undecided:
        return depth >= 1 or run.active[function.node] >= 3
    return depth >= MAX_RECURSION


def _enter(function: Function, site: Call) -> Value:
    run, node = site.frame.run, function.code
    arguments = parameters.bind(function, site)
    if arguments is None:
        return UNKNOWN
    for name, value in arguments.items():
        if isinstance(value, Unknown):
            arguments[name] = run.library.parameter(run, function, name, value)
    scope = Scope(function.scope.module, function.scope, run.tick())
    scope.vars = arguments.copy()
    frame = Frame(run, scope, function)
    if run.facts is not None:
        for parameter in parameters.named(node.args):
            run.facts.record(parameter, arguments[parameter.arg], run.context.trace)
    context, stack, events = run.context, run.stack, len(run.events)
    if not run.muted:
        run.entered[node] = function
    if context.trace is not None:
        run.traced[node] = function
        if min(context.doubt, run.ceiling) >= Confidence.ASSUMED:
            run.surely_traced.add(node)
    run.active[node] = run.active.get(node, 0) + 1
    caller = None if site.node is node else site.frame.site(site.node)
    stack.append(tuple.__new__(Activation, (caller, function, arguments)))
    try:
        if isinstance(node, ast.Lambda):
            run.steps -= 1
            return frame.eval(node.body)
        finishes = frame.execute(node.body)
    finally:
        stack.pop()
        run.active[node] -= 1
        run.context = context
    if frame.yields is not None:
        return generators.defer(run, frame.yields, [events, *frame.yield_marks])
    if finishes:
        return NONE if frame.result is None else join(frame.result, NONE)
    if frame.result is None and context.catching:
        run.caught += 1
    if isinstance(frame.result, Unknown):
        return run.library.parameter(run, function, "return", frame.result)
    return frame.result or UNKNOWN
