"""Ways out of a trace: callbacks, compile-time evaluation, and switching jit off."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant
from jaxlint.engine.core.state import Block, Context, Run
from jaxlint.engine.semantics import calls
from jaxlint.models.arrays.operations import derive
from jaxlint.models.python.managers import Manager, changing
from jaxlint.models.registry import ALIASES, model
from jaxlint.models.tracing import recompilation
from jaxlint.models.tracing.pytrees import map_tree
from jaxlint.values import NONE, TRUE, UNKNOWN, Tracer, Value

ALIASES["jax.config.config"] = "jax.config"


@model("jax.pure_callback", "jax.experimental.io_callback", "jax.debug.callback")
def _callback(call: Call) -> Value:
    """The function runs later, on the host, with concrete values."""
    run = call.frame.run
    is_debug = call.name == "jax.debug.callback"
    given = call.args[1 if is_debug else 2 :]
    args = [map_tree(call.frame, call.node, value, lambda leaf, path: UNKNOWN) for value in given]
    before, run.context = run.context, Context(doubt=run.context.doubt, fork=run.tick())
    calls.call(
        call.arg(0, "callback"),
        Call(call.frame, call.node, args, rest=call.rest and UNKNOWN, more=UNKNOWN),
    )
    run.context = before
    if is_debug:
        return NONE
    result = derive(call.frame, call.node, call.name, given)
    return result.as_tree() if isinstance(result, Tracer) else UNKNOWN


@model("jax.experimental.host_callback.call", "jax.experimental.host_callback.id_tap")
def _old_callback(call: Call) -> Value:
    """Where JAX still has these, they too run their function on the host."""
    return UNKNOWN


@model("jax.debug.print", "jax.debug.breakpoint", "jax.experimental.checkify.check")
def _takes_tracers(call: Call) -> Value:
    return NONE


@model("jax.ensure_compile_time_eval", "jax.core.eval_context")
def _compile_time(call: Call) -> Value:
    return changing(staging=False)


@model("jax.disable_jit")
def _disable_jit(call: Call) -> Value:
    # Under a flag that cannot be read, the code is meant to work both ways.
    disables = bool(constant(call.get(0, "disable") or TRUE, False))
    manager = changing(jit_disabled=disables)
    if not disables:
        return manager
    loose = recompilation.loose_switches(call.frame.run)
    loose.add(call.node)

    def around(run: Run, block: Block) -> None:
        loose.discard(call.node)
        manager.around(run, block)

    def decorate(decoration: Call) -> Value:
        loose.discard(call.node)
        return manager.run(decoration)

    switch = Manager(around)
    switch.run = decorate
    return switch


@model("jax.config.update")
def _configure(call: Call) -> Value:
    if constant(call.arg(0, "name")) == "jax_disable_jit":
        if constant(call.arg(1, "val")):
            recompilation.switch_off(call.frame, call.node)
        else:
            recompilation.switch_on(call.frame.run)
    return NONE
