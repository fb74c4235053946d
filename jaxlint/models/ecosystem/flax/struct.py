"""`flax.struct` and `TrainState`."""

from __future__ import annotations

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.semantics import objects
from jaxlint.models.python import records
from jaxlint.models.registry import BASES, MODELS, MODULES, NODES, external, model
from jaxlint.models.tracing.layers import step_of
from jaxlint.values import (
    ARRAY_TREE,
    UNKNOWN,
    Class,
    Const,
    Descriptor,
    External,
    Field,
    Instance,
    Native,
    Value,
)

STATE = "flax.training.train_state.TrainState"
_STATIC = ("apply_fn", "tx")

MODULES.update(("flax.struct", "flax.training.train_state"))
MODELS["flax.struct.field"] = records.field
MODELS[f"{STATE}.replace"] = records.replace
MODELS["flax.core.freeze"] = MODELS["flax.core.unfreeze"] = lambda call: (
    ARRAY_TREE if call.arg(0) is ARRAY_TREE else UNKNOWN
)
NODES[STATE] = frozenset(_STATIC)


@model("flax.struct.dataclass")
def _dataclass(call: Call) -> Value:
    if not call.args:
        return Native(_dataclass)
    cls = call.args[0]
    if isinstance(cls, Class):
        _node(call.frame, cls)
    return cls


def _node(frame: Frame, cls: Class) -> None:
    records.make_record(frame, cls, frozen=True)
    records.make_pytree(cls)
    if objects.class_attribute(frame, cls, "__post_init__"):
        cls.traits.init_fields = tuple(records.init_names(cls))


def _state_subclass(frame: Frame, cls: Class) -> None:
    _node(frame, cls)
    inherited = {
        name: Field(None, cls.scope, {}, name in _STATIC)
        for name in ("step", "apply_fn", "params", "tx", "opt_state")
    }
    cls.traits.fields = inherited | records.fields_of(cls)
    cls.traits.init_fields = None
    if all("create" not in base.attributes for base in cls.mro if isinstance(base, Class)):
        cls.attributes["create"] = Descriptor(
            "classmethod", Native(lambda call: _create(call, call.arg(0)))
        )


BASES.update({"flax.struct.PyTreeNode": _node, STATE: _state_subclass})


@model(STATE, f"{STATE}.create")
def _create_plain(call: Call) -> Value:
    cls = (
        call.args[0]
        if call.args and isinstance(call.args[0], (Instance, Class))
        else external(STATE)
    )
    return _create(call, cls)


def _create(call: Call, cls: Value) -> Value:
    if not isinstance(cls, (Class, External)):
        return UNKNOWN
    state = Instance(
        cls, {"step": Const(0), "opt_state": UNKNOWN, **call.kwargs}, call.frame.run.clock
    )
    for name, field in records.fields_of(cls).items():
        if name not in state.fields:
            state.fields[name] = UNKNOWN if call.open else records.default(call, field) or UNKNOWN
    return state


@model(f"{STATE}.apply_gradients")
def _apply_gradients(call: Call) -> Value:
    state = records.replace(call)
    if isinstance(state, Instance):
        grads = state.fields.pop("grads", UNKNOWN)
        held = (state.fields.get(name, UNKNOWN) for name in ("opt_state", "params"))
        step_of(call.plain(grads, *held), state.fields.get("tx", UNKNOWN))
        if isinstance(state.fields.get("step"), Const):
            state.fields["step"] = UNKNOWN
    return state
