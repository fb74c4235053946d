"""NumPyro: inference stages the model, with its data as it is and its latent values traced."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant, is_none
from jaxlint.engine.semantics import calls
from jaxlint.models.arrays.operations import derive
from jaxlint.models.registry import ALIASES, MODULES, made, model, under
from jaxlint.models.tracing.transform_call import call_wrap, make_wrap
from jaxlint.models.tracing.transform_spec import TRANSFORMS, Role, Transform, always
from jaxlint.values import (
    BATCHED,
    NONE,
    STAGED,
    UNKNOWN,
    Dict,
    Instance,
    Seq,
    Tracer,
    Unknown,
    Value,
    Wrap,
)

INFER = "numpyro.infer"
_KERNELS = under(INFER, "NUTS HMC SA BarkerMH")

MODULES.update(("numpyro", INFER))
ALIASES[f"{INFER}.util.Predictive"] = f"{INFER}.Predictive"
ALIASES.update({f"{INFER}.mcmc.MCMC": f"{INFER}.MCMC", f"{INFER}.svi.SVI": f"{INFER}.SVI"})
ALIASES.update({f"{INFER}.hmc.{name}": f"{INFER}.{name}" for name in ("NUTS", "HMC")})
TRANSFORMS.update(
    dict.fromkeys((*_KERNELS, f"{INFER}.SVI"), Transform(STAGED, always(Role.PASS), eager=True))
)


@model("numpyro.sample")
def _sample(call: Call) -> Value:
    observed = call.get(2, "obs") or NONE
    if not is_none(observed):
        return observed
    options = call.get(None, "infer")
    if options and not (isinstance(options, Dict) and options.entries.keys() <= {"enumerate"}):
        # A special algorithm takes charge of the site, and may fix its value.
        return UNKNOWN
    value = derive(call.frame, call.node, call.name, [UNKNOWN])
    return value if isinstance(value, Tracer) else UNKNOWN


@model("numpyro.param")
def _param(call: Call) -> Value:
    trace = call.frame.run.context.trace
    # A sampler leaves parameters at their initial values.
    fitted = trace is not None and trace.wrap.transform.endswith("SVI")
    value = derive(call.frame, call.node, call.name, [UNKNOWN]) if fitted else UNKNOWN
    # A parameter may be any pytree, such as a network's weights.
    is_tree = isinstance(call.arg(1, "init_value"), (Unknown, Dict, Seq, Instance))
    return value.as_tree() if isinstance(value, Tracer) and is_tree else value


@model("numpyro.deterministic")
def _deterministic(call: Call) -> Value:
    return call.arg(1, "value")


@model(*_KERNELS, f"{INFER}.SVI")
def _inference(call: Call) -> Value:
    functions = [call.get(0, "model"), call.get(1, "guide") if call.name.endswith("SVI") else None]
    wraps: list[Value] = [make_wrap(call, call.name, f, {}) for f in functions if f is not None]
    return made(call, call.name, programs=Seq("tuple", wraps))


@model(f"{INFER}.MCMC")
def _mcmc(call: Call) -> Value:
    kernel = call.arg(0, "sampler")
    programs = kernel.fields.get("programs") if isinstance(kernel, Instance) else None
    return made(call, call.name, programs=programs or UNKNOWN)


@model(f"{INFER}.Predictive")
def _predictive(call: Call) -> Value:
    """It maps the model over the samples, unless there is only one."""
    count = call.get(None, "num_samples")
    if constant(count) == 1 or (count is None and call.get(1, "posterior_samples") is None):
        return UNKNOWN
    kind = f"{call.name}.parallel" if constant(call.get(None, "parallel"), False) else call.name
    program = make_wrap(call, kind, call.arg(0, "model"), {})
    return made(call, call.name, programs=Seq("tuple", [program]))


TRANSFORMS[f"{INFER}.Predictive"] = Transform(STAGED, always(Role.PASS), eager=True)
TRANSFORMS[f"{INFER}.Predictive.parallel"] = Transform(BATCHED, always(Role.PASS))


@model(*under(f"{INFER}.SVI", "update stable_update"))
def _step(call: Call) -> Value:
    """One step is staged only if its caller is."""
    return _run(call) if call.frame.run.context.staging else UNKNOWN


@model(*under(INFER, "MCMC.run MCMC.warmup SVI.run Predictive.__call__"))
def _run(call: Call) -> Value:
    runner = call.arg(0)
    programs = runner.fields.get("programs") if isinstance(runner, Instance) else None
    own = (
        "rng_key",
        "num_steps",
        "extra_fields",
        "init_params",
        "init_state",
        "progress_bar",
        "stable_update",
        "collect_warmup",
        "forward_mode_differentiation",
    )
    kwargs = {name: value for name, value in call.kwargs.items() if name not in own}
    args = call.args[3 if call.name.endswith("SVI.run") else 2 :]
    for program in programs.items if isinstance(programs, Seq) else ():
        if isinstance(program, Wrap):
            site = Call(call.frame, call.node, args, kwargs, call.rest, call.more)
            if isinstance(program.inner, Instance):
                # It is first run untraced, which is when an object sets itself up.
                calls.call(program.inner, site)
            call_wrap(program, site)
    return UNKNOWN
