"""Call JAX's counterpart of a NumPy or SciPy function that is given a tracer."""

from __future__ import annotations

import ast

from jaxlint.events import Event, NeededConcrete, Use
from jaxlint.fixes.facts import aliasing, kinds
from jaxlint.fixes.facts.concrete_uses import check_takes_tracer, parameter_of
from jaxlint.fixes.plan.planning import Decline, Plan, Same
from jaxlint.fixes.safety import twins
from jaxlint.fixes.source import syntax
from jaxlint.models import tables
from jaxlint.values import Seq

# The parameters through which `jax.numpy` takes a list. Elsewhere it insists on an array.
SEQUENCES = syntax.words(
    "arrays tup object axes axis shape newshape reps pad_width shift source destination "
    "indices_or_sections condlist choicelist funclist choices constant_values range s"
)
CONSTRUCTORS = ("array", "asarray", "float32", "float64", "int32", "int64")


def repair(event: Event, plan: Plan) -> None:
    call = plan.site
    if not isinstance(event, NeededConcrete) or event.use is not Use.NUMPY_CALL:
        raise Decline
    if not isinstance(call, ast.Call) or syntax.is_spread(call):
        raise Decline
    if isinstance(syntax.parent(call), ast.Expr):
        # It changes an argument in place, which JAX cannot.
        raise Decline
    if event.callee.startswith("numpy.ndarray."):
        _convert_receiver(plan, call)
    else:
        _convert_function(plan, call, event.callee)
    check_takes_tracer(plan, call)
    aliasing.check_augmented(plan, call)
    plan.same = Same.IN_TRACE


def _convert_receiver(plan: Plan, call: ast.Call) -> None:
    if not isinstance(call.func, ast.Attribute) or syntax.keyword(call, "out"):
        raise Decline
    known = tables.jax_function(f"jax.Array.{call.func.attr}")
    if known is None or known.dynamic or call.func.attr in ("sort", "fill", "put"):
        raise Decline
    _check_arguments(plan, call, known, method=True)
    receiver = call.func.value
    plan.replace(receiver, f"{plan.jnp('asarray', call)}({plan.old(receiver)})")
    plan.message = f"convert {syntax.brief(receiver)} to a JAX array"
    plan.require(twins.agree(plan, call, f"numpy.{call.func.attr}", receiver))


def _convert_function(plan: Plan, call: ast.Call, callee: str) -> None:
    version, word = plan.evidence.jax_version, callee.rpartition(".")[2]
    host = tables.host_function(callee, version)
    # A function held in a variable may be another one on the next call.
    if host is None or not host.twin or kinds.external(plan, call.func) != callee:
        raise Decline
    if (word == "where" and len(call.args) != 3) or twins.is_refused(plan, call, callee):
        raise Decline
    for given in call.keywords:
        if word == "clip" and given.arg in ("a_min", "a_max"):
            plan.replace(given, f"{given.arg.removeprefix('a_')}={plan.text(given.value)}")
        elif given.arg not in host.twin_keywords:
            raise Decline
    known = tables.jax_function(host.twin, version)
    if known is not None:
        _check_arguments(plan, call, known, method=False)
    for argument in syntax.arguments(call):
        parameter = parameter_of(argument, call, known, False) if known else ""
        if (
            word not in CONSTRUCTORS
            and parameter not in SEQUENCES
            and parameter not in (known.concrete if known else ())
        ):
            _make_array(plan, argument)
    plan.require(twins.agree(plan, call, callee))
    twin = plan.name(host.twin, call)
    plan.replace(call.func, twin)
    plan.message = f"call `{twin}`"


def _check_arguments(plan: Plan, call: ast.Call, known: tables.JaxFunction, method: bool) -> None:
    """Decline if JAX's function would refuse these tracers too."""
    for argument in syntax.arguments(call):
        parameter = parameter_of(argument, call, known, method)
        traced = any(map(kinds.has_tracer, kinds.values(plan, argument)))
        if traced and (parameter in known.concrete or parameter in known.dynamic):
            raise Decline
        if traced and parameter in known.concrete_scalar and not kinds.rank(plan, argument):
            raise Decline
        # NumPy takes `out` by position too.
        if parameter in ("", "out") and known.parameters:
            raise Decline


def _make_array(plan: Plan, argument: ast.expr) -> None:
    if any(isinstance(value, Seq) for value in kinds.values(plan, argument)):
        plan.replace(argument, f"{plan.jnp('array', argument)}({plan.old(argument)})")
