"""The variables of `flax.nnx`: their types, their contents, and who may update them."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import constant, is_none
from jaxlint.engine.core.state import Block, Run
from jaxlint.engine.semantics import objects
from jaxlint.engine.semantics.comparisons import compare
from jaxlint.engine.semantics.items import get_item
from jaxlint.engine.semantics.operators import OPERATORS, binary
from jaxlint.events import Escaped, LostUpdate
from jaxlint.models.python.managers import Manager
from jaxlint.models.python.type_hints import SyntheticParts
from jaxlint.models.registry import (
    ALIASES,
    BASES,
    MODELS,
    NODES,
    external,
    is_a,
    made,
    model,
    under,
)
from jaxlint.models.tracing.transform_spec import TRANSFORMS
from jaxlint.project.nodes import last_name
from jaxlint.values import (
    NONE,
    TRUE,
    UNKNOWN,
    Array,
    Class,
    Confidence,
    Dict,
    External,
    Instance,
    Operation,
    Seq,
    Trace,
    Tracer,
    Value,
    Wrap,
)

NNX = "flax.nnx"
VARIABLE, PARAM = under(NNX, "Variable Param")
# Each type, with the one that it extends.
_PARENTS = {
    **dict.fromkeys(under(NNX, "Param BatchStat Cache Intermediate"), VARIABLE),
    f"{NNX}.LoRAParam": PARAM,
}
_ARITHMETIC = ("add", "sub", "mul", "truediv", "matmul", "pow")
# The field that marks an object whose state JAX itself tracks, so that any trace may update it.
_MUTABLE = "<mutable>"


# The transforms under which an object from outside surely cannot be updated.
_STRICT = (
    *under("jax", "jit vmap pmap grad value_and_grad checkpoint"),
    *under("jax.lax", "scan cond switch while_loop fori_loop map"),
    *("flax.nnx.jit", "jaxlint.jit", "equinox.filter_jit"),
)
# A function that names one of these may return the new state in another form.
_EXPORTS = frozenset({"state", "split", "flatten", "variables", "to_pure_dict"})


class _Updates(dict[Trace, dict[Instance, Call]]):
    """In each trace of `jax.jit`, the first update of each object."""


class _Defaults:
    """What `nnx.var_defaults` has set, in one analysis."""

    mutable = False


def managed(frame: Frame, cls: Class) -> None:
    cls.traits.inherited_pytree = "arrays"
    cls.traits.managed = cls.traits.traced_call = True
    cls.traits.hashing = "own"


def is_variable(value: Value) -> bool:
    return any(is_a(value, name) for name in (VARIABLE, *_PARENTS))


def matches(variable: Instance, wanted: Value) -> bool | None:
    """Whether a filter selects a variable; None if the filter is no plain type."""
    if isinstance(wanted, Seq) and wanted.rest is None:
        verdicts = {matches(variable, part) for part in wanted.items}
        return True if True in verdicts else None if None in verdicts else False
    lineage = list(variable.cls.mro) if isinstance(variable.cls, Class) else [variable.cls]
    for base in lineage:
        if isinstance(base, External) and base.name in _PARENTS:
            lineage.append(external(_PARENTS[base.name]))
    is_type = isinstance(wanted, Class) or getattr(wanted, "name", "") in (VARIABLE, *_PARENTS)
    return wanted in lineage if is_type else None


def _asks_for_mutable(call: Call) -> bool | None:
    """Whether the options choose hijax or `Ref` variables, or may; None if they say nothing."""
    given = [v for name in ("hijax", "ref") if (v := call.get(None, name)) and not is_none(v)]
    return any(constant(flag, True) for flag in given) if given else None


def are_mutable(run: Run) -> bool:
    """Whether new variables are."""
    return run.notes(_Defaults).mutable


def mark(call: Call, owner: Value) -> Value:
    """Note in a new variable or optimiser whether any trace may update it."""
    asked = _asks_for_mutable(call)
    if isinstance(owner, Instance) and (are_mutable(call.frame.run) if asked is None else asked):
        owner.fields[_MUTABLE] = NONE
    return owner


@model(f"{NNX}.var_defaults", f"{NNX}.use_hijax", "flax.config.update")
def _set_defaults(call: Call) -> Value:
    """It takes effect at once, and as a context manager is undone at the end of the block."""
    defaults = call.frame.run.notes(_Defaults)
    before, asked = defaults.mutable, _asks_for_mutable(call)
    if call.word == "use_hijax":
        asked = constant(call.get(0) or TRUE, True)
    elif call.word == "update":
        asked = constant(call.arg(1), True) if "hijax" in str(constant(call.arg(0))) else None
    chosen = defaults.mutable = before if asked is None else bool(asked)

    def around(run: Run, block: Block) -> None:
        defaults.mutable = chosen
        block(UNKNOWN)
        defaults.mutable = before

    return Manager(around)


@model(f"{VARIABLE}.__init__")
def _initialise(call: Call) -> Value:
    objects.store_attribute(call.frame, call.node, call.arg(0), "value", call.arg(1, "value"))
    mark(call, call.arg(0))
    return NONE


@model(VARIABLE, *_PARENTS)
def _variable(call: Call) -> Value:
    return mark(call, made(call, call.name, value=call.arg(0, "value")))


def _content(call: Call, position: int = 0) -> Value:
    value = call.arg(position)
    is_box = isinstance(value, Instance) and is_variable(value)
    return value.fields.get("value", UNKNOWN) if is_box and isinstance(value, Instance) else value


@model(f"{VARIABLE}.__getitem__")
def _read(call: Call) -> Value:
    whole = constant(call.arg(1)) is Ellipsis
    return _content(call) if whole else get_item(call.frame, call.node, _content(call), call.arg(1))


@model(f"{VARIABLE}.__setitem__", f"{VARIABLE}.set_value")
def _write(call: Call) -> Value:
    new = call.args[-1]
    check_owned(call)
    if isinstance(new, (Tracer, Array)):
        objects.store_attribute(
            call.frame,
            call.node,
            call.arg(0),
            "value",
            new if constant(call.arg(1)) is Ellipsis else UNKNOWN,
        )
    return NONE


@model(f"{VARIABLE}.__setattr__")
def _assign(call: Call) -> Value:
    if constant(call.arg(1)) == "value":
        check_owned(call)
    return NONE


def check_owned(call: Call) -> None:
    """An object that a traced function closes over, rather than takes, cannot be updated in it.

    One that it takes is a copy, which only NNX's own transforms copy back.
    """
    target, trace = call.arg(0), call.frame.run.context.trace
    while trace is not None and not trace.wrap.transform.startswith(_STRICT):
        trace = trace.parent
    if trace is None or not isinstance(target, Instance) or _MUTABLE in target.fields:
        return
    if target.born >= trace.born:
        if trace.wrap.transform == "jax.jit":
            call.frame.run.notes(_Updates).setdefault(trace, {}).setdefault(target, call)
        return
    # What it takes may hold objects of which the analysis has made no copy.
    taken = (v for one in call.frame.run.stack[trace.depth :][:1] for v in one.arguments.values())
    if target.fallback or target in _objects_in([*taken, *call.frame.run.cached(SyntheticParts)]):
        return
    op = Operation(call.frame.site(call.node), call.name, False)
    state = Tracer(trace.kind, trace, frozenset(), op, Confidence.OBSERVED)
    call.frame.emit(call.node, Escaped(state, None, "TraceContextError"))


def _check_updates_kept(wrap: Wrap, call: Call, given: list[Value], result: Value) -> Value:
    """Report an update of an argument of `jax.jit` that the function does not return."""
    run = call.frame.run
    updates = run.notes(_Updates).pop(run.context.trace, None) if run.context.trace else None
    if not updates or wrap.target is None or run.structure_unsure:
        return result
    taken, returned = _objects_in(given), _objects_in([result])
    names = {last_name(n.func) for n in ast.walk(wrap.target.code) if isinstance(n, ast.Call)}
    if names.isdisjoint(_EXPORTS):
        for target, update in updates.items():
            if target in taken and not returned:
                update.frame.emit(update.node, LostUpdate(wrap))
                break
    return result


def _objects_in(values: list[Value]) -> set[Value]:
    seen: set[Value] = set()
    pending = list(values)
    for value in pending:
        if isinstance(value, (Instance, Seq, Dict)) and value not in seen:
            seen.add(value)
            pending += value.fields.values() if isinstance(value, Instance) else value.members
    return {value for value in seen if isinstance(value, Instance)}


TRANSFORMS["jax.jit"] = TRANSFORMS["jax.jit"]._replace(inspect=_check_updates_kept)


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


for _type in (VARIABLE, *_PARENTS):
    BASES[_type], NODES[_type] = managed, frozenset()
for _method in [name.removeprefix(VARIABLE) for name in MODELS if name.startswith(f"{VARIABLE}.")]:
    ALIASES.update({_type + _method: VARIABLE + _method for _type in _PARENTS})
