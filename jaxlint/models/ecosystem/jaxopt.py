"""JAXopt's solvers trace their objective."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant, is_none
from jaxlint.models.registry import MODULES, made, model, under
from jaxlint.models.tracing.transform_call import call_wrap, make_wrap
from jaxlint.models.tracing.transform_spec import TRANSFORMS, Role, Transform, by_position
from jaxlint.values import NONE, STAGED, UNKNOWN, Instance, Value, Wrap

_JAXOPT = under(
    "jaxopt",
    "GradientDescent BFGS LBFGS LBFGSB NonlinearCG OptaxSolver PolyakSGD ArmijoSGD GaussNewton"
    " LevenbergMarquardt FixedPointIteration AndersonAcceleration ScipyMinimize ScipyLeastSquares"
    " ProximalGradient ProjectedGradient Broyden ScipyBoundedMinimize",
)

# These solvers take their constraint's setting before the objective's own arguments.
_CONSTRAINED = ("LBFGSB", "ProximalGradient", "ProjectedGradient", "ScipyBoundedMinimize")
_SETTINGS = frozenset({"bounds", "hyperparams_prox", "hyperparams_proj"})

MODULES.add("jaxopt")
TRANSFORMS.update(
    dict.fromkeys(_JAXOPT, Transform(STAGED, by_position(Role.TRACE, then=Role.ARRAYS), eager=True))
)


@model(*_JAXOPT)
def _solver(call: Call) -> Value:
    names = ("fun", "residual_fun", "fixed_point_fun")
    function = next((call.kwargs[name] for name in names if name in call.kwargs), None)
    # The SciPy wrappers take the method first.
    function = function or (call.get(0) if "Scipy" not in call.name else None)
    if (
        function is None
        or constant(call.kwargs.get("jit"), "jit" not in call.kwargs) is False
        or call.open
    ):
        return UNKNOWN
    step = call.kwargs.get("prox") or call.kwargs.get("projection") or NONE
    objective = make_wrap(call, call.name, function, {})
    return made(call, "jaxopt.Solver", objective=objective, step=step)


@model(*under("jaxopt.Solver", "run update"))
def _run(call: Call) -> Value:
    solver = call.arg(0)
    objective = solver.fields.get("objective") if isinstance(solver, Instance) else None
    if isinstance(objective, Wrap):
        start = call.get(1, "init_params") or call.arg(1, "params")
        extra = call.args[3 if call.name.endswith("update") else 2 :]
        if objective.transform.endswith(_CONSTRAINED) and _SETTINGS.isdisjoint(call.kwargs):
            extra = extra[1:]
        own = {"init_params", "params", "state", *_SETTINGS}
        kwargs = {name: value for name, value in call.kwargs.items() if name not in own}
        step = solver.fields["step"] if isinstance(solver, Instance) else NONE
        if not is_none(step):
            wrap = make_wrap(call, objective.transform, step, {})
            call_wrap(wrap, Call(call.frame, call.node, [start], rest=UNKNOWN))
        call_wrap(
            objective, Call(call.frame, call.node, [start, *extra], kwargs, call.rest, call.more)
        )
    return UNKNOWN
