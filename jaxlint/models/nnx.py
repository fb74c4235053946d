"""`flax.nnx`: modules that own their variables, and the transforms that carry their state."""

from __future__ import annotations

from jaxlint.engine import objects
from jaxlint.engine.comparisons import compare
from jaxlint.engine.frame import Call, Frame
from jaxlint.engine.items import get_item
from jaxlint.engine.lattice import constant
from jaxlint.engine.operators import OPERATORS, binary
from jaxlint.events import Escaped
from jaxlint.models import control_flow, derivatives, transforms
from jaxlint.models.arrays import derive
from jaxlint.models.crossing import cross, wrapper
from jaxlint.models.layers import forward, require_flag, run_in_order, step_of
from jaxlint.models.linen import ACTIVATIONS
from jaxlint.models.registry import ALIASES, BASES, MODELS, MODULES, NODES, is_a, made, model, under
from jaxlint.models.roles import TRANSFORMS, Role, Transform, always
from jaxlint.models.trees import leaves, map_tree
from jaxlint.values import (
    BATCHED,
    DIFFERENTIATED,
    NONE,
    STAGED,
    UNKNOWN,
    Array,
    Class,
    Instance,
    Seq,
    Tracer,
    Value,
)

NNX = "flax.nnx"
VARIABLE = f"{NNX}.Variable"
GRAPH = f"{NNX}.GraphDef"
_ARITHMETIC = ("add", "sub", "mul", "truediv", "matmul", "pow")
_LAYERS = {
    **dict.fromkeys(("Linear", "LinearGeneral", "Conv", "ConvTranspose", "Embed"), ()),
    **dict.fromkeys(("LayerNorm", "RMSNorm", "GroupNorm", "BatchNorm", "MultiHeadAttention"), ()),
    "Dropout": ("rate",),
    "Sequential": (),
}

MODULES.add(NNX)
ALIASES.update({f"{NNX}.{name}": f"jax.nn.{name}" for name in ACTIVATIONS.split()})
ALIASES.update(dict.fromkeys(under(NNX, "Param BatchStat Cache Intermediate"), VARIABLE))
ALIASES.update({f"{NNX}.List": "builtins.list", f"{NNX}.Dict": "builtins.dict"})
NODES[VARIABLE] = frozenset()
NODES[f"{NNX}.Optimizer"] = frozenset({"tx"})
NODES[GRAPH] = frozenset({"module"})


def _subclass(frame: Frame, cls: Class) -> None:
    cls.traits.update({"inherited pytree": "arrays", "managed": True, "hash": "own"})


BASES[f"{NNX}.Module"] = BASES[VARIABLE] = _subclass


@model(f"{VARIABLE}.__init__")
def _initialise(call: Call) -> Value:
    objects.set_attribute(call.frame, call.node, call.arg(0), "value", call.arg(1, "value"))
    return NONE


@model(VARIABLE)
def _variable(call: Call) -> Value:
    return made(call, VARIABLE, value=call.arg(0, "value"))


def _content(call: Call, position: int = 0) -> Value:
    value = call.arg(position)
    return (
        value.fields.get("value", UNKNOWN)
        if isinstance(value, Instance) and is_a(value, VARIABLE)
        else value
    )


@model(f"{VARIABLE}.__getitem__")
def _read(call: Call) -> Value:
    whole = constant(call.arg(1)) is Ellipsis
    return _content(call) if whole else get_item(call.frame, call.node, _content(call), call.arg(1))


@model(f"{VARIABLE}.__setitem__", f"{VARIABLE}.set_value")
def _write(call: Call) -> Value:
    new = call.args[-1]
    _check_owned(call)
    if isinstance(new, (Tracer, Array)):
        objects.set_attribute(
            call.frame,
            call.node,
            call.arg(0),
            "value",
            new if constant(call.arg(1)) is Ellipsis else UNKNOWN,
        )
    return NONE


def _check_owned(call: Call) -> None:
    """An object that a jitted function closes over, rather than takes, cannot be updated in it."""
    target, trace = call.arg(0), call.frame.run.context.trace
    while trace is not None and not trace.wrap.transform.endswith("jit"):
        trace = trace.parent
    if (
        trace is None
        or not isinstance(target, Instance)
        or target.fallback
        or target.born >= trace.born
    ):
        return
    state = derive(call.frame, call.node, call.name, [UNKNOWN])
    if isinstance(state, Tracer):
        call.frame.emit(call.node, Escaped(state, None, "TraceContextError"))


@model(f"{NNX}.Optimizer")
def _optimizer(call: Call) -> Value:
    return made(call, call.name, tx=call.arg(1, "tx"))


@model(f"{NNX}.Optimizer.update")
def _optimise(call: Call) -> Value:
    _check_owned(call)
    step_of(
        call.plain(UNKNOWN, UNKNOWN, UNKNOWN), objects.get(call.frame, call.node, call.arg(0), "tx")
    )
    return NONE


@model(f"{VARIABLE}.get_value")
def _get_value(call: Call) -> Value:
    return _content(call)


@model(f"{VARIABLE}.__getattr__")
def _delegate(call: Call) -> Value:
    return objects.get(call.frame, call.node, _content(call), constant(call.arg(1), ""))


@model(*(f"{VARIABLE}.__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")))
def _arithmetic(call: Call) -> Value:
    name = call.word.strip("_")
    left, right = _content(call), _content(call, 1)
    if name not in _ARITHMETIC:
        name, left, right = name[1:], right, left
    return binary(call.frame, call.node, OPERATORS[name](), left, right)


@model(*(f"{VARIABLE}.__{name}__" for name in ("lt", "le", "gt", "ge")))
def _comparison(call: Call) -> Value:
    op = OPERATORS[call.word.strip("_")]()
    return compare(call.frame, call.node, op, _content(call), _content(call, 1))


def _layer(call: Call) -> Value:
    if call.name.endswith("Sequential"):
        return made(call, call.name, layers=Seq("tuple", call.args) if not call.open else UNKNOWN)
    names = _LAYERS[call.word]
    return made(call, call.name, **dict(zip(names, call.args, strict=False)))


def _call_layer(call: Call) -> Value:
    layer = call.arg(0)
    if not isinstance(layer, Instance):
        return UNKNOWN
    if "Sequential" in call.name:
        return run_in_order(call, layer.fields.get("layers", UNKNOWN))
    if "Dropout" in call.name:
        if constant(layer.fields.get("rate")) != 0:
            require_flag(call, layer, "deterministic", None)
        return call.arg(1) if isinstance(call.arg(1), Tracer) else UNKNOWN
    if "BatchNorm" in call.name:
        require_flag(call, layer, "use_running_average", 2)
    return forward(call)


for _name in _LAYERS:
    MODELS[f"{NNX}.{_name}"], MODELS[f"{NNX}.{_name}.__call__"] = _layer, _call_layer
    NODES[f"{NNX}.{_name}"] = frozenset({"rate", "layers"})


@model(f"{NNX}.split")
def _split(call: Call) -> Value:
    """The graph keeps the module's structure and settings. The states hold its arrays."""
    module = call.arg(0)
    found = [
        leaf for leaf in leaves(call.frame, call.node, module).values() if isinstance(leaf, Tracer)
    ]
    state = found[0].as_tree() if found else UNKNOWN
    return (
        UNKNOWN
        if call.open
        else Seq("tuple", [made(call, GRAPH, module=module), *[state] * max(1, len(call.args) - 1)])
    )


@model(f"{NNX}.merge")
def _merge(call: Call) -> Value:
    graph, state = call.arg(0), call.arg(1)
    if not isinstance(graph, Instance) or not is_a(graph, GRAPH):
        return UNKNOWN
    # With several states, there is no telling which of them holds a variable.
    traced = isinstance(state, Tracer) and all(isinstance(s, Tracer) for s in call.args[1:])

    def fill(leaf: Value, path: str) -> Value:
        return (
            state.like(getattr(leaf, "dtype", None), getattr(leaf, "shape", None))
            if traced and isinstance(state, Tracer)
            else UNKNOWN
        )

    return map_tree(call.frame, call.node, graph.fields.get("module", UNKNOWN), fill)


MODELS[f"{NNX}.jit"], TRANSFORMS[f"{NNX}.jit"] = transforms.jit, transforms.JIT
for _name in under(NNX, "grad value_and_grad"):
    MODELS[_name] = wrapper()
    TRANSFORMS[_name] = Transform(
        DIFFERENTIATED, derivatives.argnums_roles(Role.ARRAYS), finish=derivatives.gradient
    )
MODELS[f"{NNX}.vmap"] = wrapper()
TRANSFORMS[f"{NNX}.vmap"] = Transform(BATCHED, always(Role.ARRAYS), axes=transforms.in_axes)
MODELS[f"{NNX}.remat"] = wrapper()
TRANSFORMS[f"{NNX}.remat"] = Transform(
    STAGED,
    transforms.static_roles("static_argnums", static=Role.PASS),
    call=lambda wrap, call: cross(wrap, derivatives.with_defaults(wrap, call)),
)
MODELS[f"{NNX}.scan"] = wrapper()
TRANSFORMS[f"{NNX}.scan"] = Transform(
    STAGED,
    lambda wrap: always(Role.HIDE if "in_axes" in wrap.options else Role.ARRAYS)(wrap),
    eager=True,
    axes=lambda wrap, position: transforms.SOME_AXIS,
)
for _name in ("cond", "switch", "while_loop", "fori_loop"):
    MODELS[f"{NNX}.{_name}"], TRANSFORMS[f"{NNX}.{_name}"] = (
        MODELS[f"jax.lax.{_name}"],
        control_flow.BODY,
    )
