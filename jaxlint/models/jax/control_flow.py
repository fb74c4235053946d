"""Functions that trace a body: `lax`'s loops and branches, and the solvers that JAX ships."""

from __future__ import annotations

from jaxlint.engine.core.exceptions import BOOL_ERROR, CONCRETIZATION_ERROR
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import first_tracer, join_all
from jaxlint.engine.semantics import calls
from jaxlint.engine.semantics.items import iterate
from jaxlint.events import Use
from jaxlint.models.arrays.jax_functions import check_against_table
from jaxlint.models.arrays.operations import derive, result_of
from jaxlint.models.arrays.shapes import dtype_of
from jaxlint.models.jax import carries, reverse_mode
from jaxlint.models.registry import MODULES, model, under
from jaxlint.models.tracing import axes
from jaxlint.models.tracing.pytrees import map_tree
from jaxlint.models.tracing.transform_call import call_wrap, cross, make_wrap, trace_body
from jaxlint.models.tracing.transform_spec import TRANSFORMS, Role, Transform, always, by_position
from jaxlint.values import (
    ABSTRACT,
    BATCHED,
    NONE,
    SIZE,
    STAGED,
    UNKNOWN,
    Array,
    Confidence,
    Const,
    Dict,
    External,
    Function,
    Host,
    Native,
    Partial,
    Seq,
    Tracer,
    Value,
    Wrap,
)

BODY = Transform(STAGED, always(Role.TRACE), eager=True, strict=True)
TRANSFORMS.update(
    dict.fromkeys(under("jax.lax", "scan map cond switch while_loop fori_loop custom_root"), BODY)
)
for _name in under("jax.lax", "while_loop fori_loop"):
    TRANSFORMS[_name] = BODY._replace(inspect=reverse_mode.after_a_loop)
TRANSFORMS["jax.experimental.ode.odeint"] = BODY
TRANSFORMS["jax.numpy.piecewise"] = BODY
MODULES.add("jax.experimental.ode")


def _row(call: Call, tree: Value) -> Value:
    """One slice of every leaf."""
    if isinstance(tree, Seq) and tree.guessed and tree.rest is not None:
        # What is annotated as a list and then scanned is as likely a stacked array.
        return UNKNOWN
    if isinstance(tree, Seq) and tree.rest is None and tree.type in ("tuple", "list"):
        return call.frame.seq(tree.type, [_row(call, item) for item in tree.items])

    def cut(leaf: Value, path: str) -> Value:
        if isinstance(leaf, (Tracer, Array)):
            shape = leaf.shape[1:] if leaf.shape else None
            return (
                leaf.like(leaf.dtype, shape, leaf.opaque)
                if isinstance(leaf, Tracer)
                else Array(False, leaf.dtype, shape)
            )
        return UNKNOWN

    return map_tree(call.frame, call.node, tree, cut)


def _reshaped(call: Call, tree: Value, stacked: bool = False) -> Value:
    """A tree whose leaves have other shapes: if they are `stacked`, one more axis in front."""

    def forget(leaf: Value, path: str) -> Value:
        own = getattr(leaf, "shape", None)
        shape = (None, *own) if stacked and own is not None else None
        if isinstance(leaf, Tracer):
            return leaf.like(leaf.dtype, shape, leaf.opaque)
        return Array(False, leaf.dtype, shape) if isinstance(leaf, Array) else UNKNOWN

    return map_tree(call.frame, call.node, tree, forget)


def _require_static(call: Call, position: int | None, name: str, raises: str) -> None:
    tracer = first_tracer(call.arg(position, name), ABSTRACT)
    if tracer is not None:
        call.frame.need(
            call.node, tracer, Use.SHAPE, call.operand(position, name), raises, call.name, name
        )


@model("jax.lax.scan")
def _scan(call: Call) -> Value:
    _require_static(call, 3, "length", CONCRETIZATION_ERROR)
    _require_static(call, 4, "reverse", BOOL_ERROR)
    _require_static(call, 5, "unroll", CONCRETIZATION_ERROR)
    body, carry, xs = call.arg(0, "f"), call.arg(1, "init"), call.get(2, "xs") or NONE
    axes.check_scanned(call, xs)
    result = trace_body(call, body, carry, _row(call, xs))
    carries.check_pair(call, body, result)
    if isinstance(result, Seq) and len(result.items) == 2:
        carries.check_carry(call, body, carry, result.items[0])
        return Seq("tuple", [result.items[0], _reshaped(call, result.items[1], True)])
    return Seq("tuple", [UNKNOWN, UNKNOWN])


@model("jax.lax.map")
def _map(call: Call) -> Value:
    _require_static(call, None, "batch_size", BOOL_ERROR)
    return _reshaped(call, trace_body(call, call.arg(0, "f"), _row(call, call.arg(1, "xs"))))


@model("jax.lax.fori_loop")
def _fori_loop(call: Call) -> Value:
    body, carry = call.arg(2, "body_fun"), call.arg(3, "init_val")
    counter = Array(False, "int", ()) if not call.frame.run.context.jit_disabled else SIZE
    bound = first_tracer(Seq("tuple", [call.arg(0, "lower"), call.arg(1, "upper")]), ABSTRACT)
    # With a traced bound it becomes a `while_loop`, and otherwise a `scan`.
    is_endless = bound is not None and bound.confidence is Confidence.OBSERVED
    result = trace_body(call, body, counter, carry, endless=is_endless)
    carries.check_carry(call, body, carry, result)
    return result


@model("jax.lax.while_loop")
def _while_loop(call: Call) -> Value:
    body, carry = call.arg(1, "body_fun"), call.arg(2, "init_val")
    carries.check_test(call, trace_body(call, call.arg(0, "cond_fun"), carry))
    result = trace_body(call, body, carry, endless=True)
    carries.check_carry(call, body, carry, result)
    return result


_CALLABLES = (Function, Partial, Wrap, External, Native)


@model("jax.lax.cond")
def _cond(call: Call) -> Value:
    arms = [call.arg(1, "true_fun"), call.arg(2, "false_fun")]
    callables = [isinstance(value, _CALLABLES) for value in call.args[1:]]
    if len(callables) == 4 and not callables[0] and (callables[3] or _is_data(call.args[1])):
        # The old form, in which each arm has its own operand.
        return join_all(trace_body(call, call.args[i + 1], call.args[i]) for i in (1, 3))
    return _branches(call, arms, call.args[3:])


def _is_data(value: Value) -> bool:
    return isinstance(value, (Array, Const, Seq, Dict)) or (
        isinstance(value, Tracer) and not value.opaque
    )


@model("jax.lax.switch")
def _switch(call: Call) -> Value:
    table = iterate(call.frame, call.node, call.arg(1, "branches"))
    if len(table.items) == 1:
        # With nothing to choose from, it calls the branch as it is.
        return calls.call(
            table.items[0], Call(call.frame, call.node, call.args[2:], rest=call.rest)
        )
    return _branches(call, table.members, call.args[2:])


def _branches(call: Call, arms: list[Value], operands: list[Value]) -> Value:
    if "operand" in call.kwargs:
        operands = [call.kwargs["operand"]]
    site = Call(call.frame, call.node, operands, rest=call.rest)
    results = [call_wrap(make_wrap(call, call.name, arm, {}), site) for arm in arms]
    carries.check_test(call, call.arg(0))
    carries.check_arms(call, arms, results)
    chooser = first_tracer(call.arg(0))

    def chosen(leaf: Value, path: str) -> Value:
        if (
            chooser is None
            or not isinstance(leaf, (Array, Tracer))
            or getattr(leaf, "opaque", False)
        ):
            return leaf
        return derive(call.frame, call.node, call.name, [leaf, chooser], leaf.dtype, leaf.shape)

    return map_tree(call.frame, call.node, join_all(results), chosen)


@model("jax.lax.custom_root")
def _custom_root(call: Call) -> Value:
    function, guess = call.arg(0, "f"), call.arg(1, "initial_guess")
    trace_body(call, function, guess)
    return trace_body(call, Partial(call.arg(2, "solve"), [function], {}), guess)


@model("jax.lax.associative_scan")
def _associative_scan(call: Call) -> Value:
    elements = _reshaped(call, call.arg(1, "elems"))
    return calls.call(call.arg(0, "fn"), call.plain(elements, elements))


@model("jax.numpy.piecewise")
def _piecewise(call: Call) -> Value:
    x = call.arg(0, "x")
    pieces = iterate(call.frame, call.node, call.arg(2, "funclist"))
    if all(isinstance(piece, (Const, Host, Array)) for piece in pieces.members):
        return derive(call.frame, call.node, call.name, call.values, differentiable=False)
    for function in pieces.items:
        if isinstance(function, (Function, Partial, Wrap)) and len(call.values) == 3:
            trace_body(call, function, Array(False, dtype_of(x), ()))
    return result_of(call)


TRANSFORMS["jax.numpy.apply_along_axis"] = Transform(
    BATCHED, by_position(Role.TRACE, then=Role.PASS)
)


@model("jax.numpy.apply_along_axis")
def _apply_along_axis(call: Call) -> Value:
    check_against_table(call)
    array = call.arg(2, "arr")
    shape = getattr(array, "shape", None)
    if shape is None or len(shape) > 1:
        # On a vector it calls the function as it is.
        wrap = make_wrap(call, call.name, call.arg(0, "func1d"), {})
        wrap.calls += 1
        sure = Confidence.LATENT if shape is None else Confidence.OBSERVED
        cross(wrap, call.plain(_reshaped(call, array), *call.args[3:]), sure)
    return result_of(call)


@model("jax.experimental.ode.odeint")
def _odeint(call: Call) -> Value:
    state = call.arg(1, "y0")
    trace_body(call, call.arg(0, "func"), state, Array(False, "float", ()), *call.args[3:])
    return (
        result_of(call)
        if isinstance(state, (Array, Tracer)) and not getattr(state, "opaque", False)
        else UNKNOWN
    )


TRANSFORMS["jax.scipy.optimize.minimize"] = Transform(
    STAGED, by_position(Role.TRACE, then=Role.PASS)
)


@model("jax.scipy.optimize.minimize")
def _minimize(call: Call) -> Value:
    extra = iterate(call.frame, call.node, call.get(2, "args") or Seq("tuple", []))
    wrap = make_wrap(call, call.name, call.arg(0, "fun"), {})
    call_wrap(wrap, Call(call.frame, call.node, [call.arg(1, "x0"), *extra.items], rest=extra.rest))
    return UNKNOWN


@model(*under("jax.scipy.sparse.linalg", "cg gmres bicgstab"))
def _linear_solve(call: Call) -> Value:
    if isinstance(call.arg(0, "A"), (Function, Partial, Wrap)):
        trace_body(call, call.arg(0, "A"), call.arg(1, "b"))
    return UNKNOWN


TRANSFORMS.update(dict.fromkeys(under("jax.scipy.sparse.linalg", "cg gmres bicgstab"), BODY))
