"""Takes the arguments of a call into a trace, and reports those that cannot enter."""

from __future__ import annotations

from jaxlint.engine.core import usage
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import constant, is_none, join, likeness
from jaxlint.events import Argument, BadArgument, Refusal
from jaxlint.models.arrays.shapes import dtype_of, size
from jaxlint.models.python import type_hints
from jaxlint.models.python.signatures import parameter
from jaxlint.models.tracing import statics
from jaxlint.models.tracing.lift_lower import lift
from jaxlint.models.tracing.parameter_uses import by_use
from jaxlint.models.tracing.pytrees import Mapper
from jaxlint.models.tracing.transform_spec import WHOLE, AssumedCall, Role, Transform
from jaxlint.project.nodes import Def
from jaxlint.values import (
    DIFFERENTIATED,
    REPLICATED,
    STAGED,
    STR,
    UNKNOWN,
    UNSUPPLIED,
    Array,
    Class,
    Confidence,
    Dict,
    Function,
    Host,
    Instance,
    Seq,
    Trace,
    Tracer,
    Unknown,
    Value,
    Wrap,
)


class _StaticArrays(dict[tuple[Wrap, str, str], Array]):
    """The first array in each static field of a jitted function's argument."""


class PerhapsNone(set[Value]):
    """What an uncalled function is given in place of a default of None, which is never traced."""


class Entry:
    """Takes the arguments of one call into its trace."""

    def __init__(self, call: Call, trace: Trace, transform: Transform) -> None:
        self._call = call
        self._trace = trace
        self._transform = transform

    def take(self, argument: Argument, role: Role) -> Value:
        frame, wrap = self._call.frame, self._trace.wrap
        value = argument.value
        if isinstance(value, Unknown) and wrap.target is not None:
            written = parameter(wrap.target, argument.name)
            guess = type_hints.annotated(
                frame.run, wrap.target.scope, written.annotation if written else None
            )
            if guess is UNKNOWN and self._transform.compiles:
                guess = self._by_use(wrap.target, argument.name, value, role)
            value = value if guess is UNKNOWN else guess
        if role is Role.STATIC:
            return self._static(argument, value)
        if role is Role.PASS:
            return UNKNOWN if value is UNSUPPLIED else value
        if role is Role.HIDE:
            return value if isinstance(value, Tracer) else UNKNOWN
        if role is Role.UNSURE:
            return self._traced(argument, value, Role.ARRAYS, None, True)
        axes = self._transform.axes(wrap, argument.position) if self._transform.axes else None
        return (
            self._mapped(argument, value, role, axes)
            if axes
            else self._traced(argument, value, role, None, False)
        )

    def _by_use(self, function: Function, name: str, given: Unknown, role: Role) -> Value:
        run = self._call.frame.run
        if given is UNSUPPLIED and role in (Role.TRACE, Role.STATIC):
            return by_use(run, function, name)
        # Of a real call's argument only a word is believed: what is called may well be a pytree.
        if given is UNKNOWN and role is Role.TRACE and by_use(run, function, name) is STR:
            return STR
        return UNKNOWN

    def _static(self, argument: Argument, value: Value) -> Value:
        found = statics.unhashable_part(value)
        if found is None:
            return UNKNOWN if value is UNSUPPLIED else value
        culprit, path = found
        sure = Confidence.OBSERVED
        if isinstance(culprit, Tracer):
            # What is taken for an array may be a pytree with nothing but static content.
            sure = (
                Confidence.MAYBE
                if culprit.opaque and any(o.passed is not UNSUPPLIED for o in culprit.sources)
                else culprit.confidence
            )
        elif value is not argument.value or getattr(culprit, "guessed", False) or _is_guess(value):
            if argument.name == "self" and culprit is value:
                sure = Confidence.ASSUMED
            elif isinstance(culprit, (Seq, Dict)) or path or _is_annotated_static(argument, value):
                sure = Confidence.GUARDED
            else:
                sure = Confidence.LATENT
        self._refuse(argument, Refusal.UNHASHABLE, culprit, "ValueError", path, sure)
        return UNKNOWN if isinstance(value, (Tracer, Array)) else value

    def _mapped(self, argument: Argument, value: Value, role: Role, axes: Value) -> Value:
        frame = self._call.frame
        if is_none(axes):
            return UNKNOWN if value is UNSUPPLIED else value
        if axes is WHOLE:
            return self._traced(argument, value, role, None, False, REPLICATED)
        if isinstance(axis := constant(axes), int):
            return self._traced(argument, value, role, axis, False)
        if (
            isinstance(axes, Seq)
            and isinstance(value, Seq)
            and len(axes.items) == len(value.items) > 0
        ):
            return frame.seq(
                value.type,
                [
                    self._mapped(argument, v, role, a)
                    for v, a in zip(value.items, axes.items, strict=True)
                ],
            )
        if (
            isinstance(axes, Dict)
            and isinstance(value, Dict)
            and axes.entries.keys() == value.entries.keys()
        ):
            return frame.dict(
                {
                    k: self._mapped(argument, v, role, axes.entries[k])
                    for k, v in value.entries.items()
                },
                value.rest and UNKNOWN,
            )
        return UNKNOWN

    def _traced(
        self,
        argument: Argument,
        value: Value,
        role: Role,
        axis: int | None,
        unsure: bool,
        kind: int = 0,
    ) -> Value:
        frame, node = self._call.frame, self._call.node
        refused, selects = False, self._transform.selects
        is_optional = argument.value in frame.run.notes(PerhapsNone)
        sure = Confidence.LATENT if is_optional else Confidence.OBSERVED

        def leaf(given: Value, path: str) -> Value:
            nonlocal refused
            if isinstance(given, Tracer) and given.trace.finished:
                frame.use_leaked(node, given)
            if selects is not None:
                selected = selects(self._trace.wrap, argument.position, mapper.owners)
                if not selected:
                    return UNKNOWN if selected is None else given
            if role is Role.ARRAYS and not isinstance(given, (Tracer, Array)):
                is_open = unsure or given is UNSUPPLIED
                return UNKNOWN if is_open else self._if_an_array(argument.name, given, axis)
            if self._trace.kind == DIFFERENTIATED and dtype_of(given) in ("int", "bool"):
                # It has no derivative, and so gets no tracer.
                return given
            whole = not path and (
                value is argument.value or not isinstance(value, (Seq, Dict, Instance))
            )
            tracer = lift(self._trace, argument.name, given, whole, axis)
            if tracer is not None:
                if kind:
                    tracer.kinds = (
                        kind
                        | getattr(given, "kinds", 0)
                        | (STAGED if frame.run.context.staging else 0)
                    )
                tracer.confidence = sure
                origin = next(iter(tracer.sources))
                origin.passed = argument.value if whole else given
                return tracer
            if self._transform.strict and not refused:
                refused = True
                self._refuse(
                    argument,
                    Refusal.NOT_AN_ARRAY,
                    given,
                    "TypeError",
                    path,
                    min(sure, _sureness(argument, value, given)),
                )
            return given

        mapper = Mapper(frame, node, leaf)
        mapped = mapper.map(value)
        if self._trace.wrap.transform.endswith("jit") and self._trace.parent is None:
            self._compare_static_fields(argument, mapper)
        return mapped

    def _if_an_array(self, name: str, leaf: Value, axis: int | None) -> Value:
        """An unknown leaf is probably an array, unless it is a size or a switch, or for a class."""
        target = self._trace.wrap.target
        if (
            not isinstance(leaf, Unknown)
            or isinstance(self._trace.wrap.inner, Class)
            or likeness(leaf)
            or (target and usage.is_size(target, name))
        ):
            return leaf
        return join(UNKNOWN, lift(self._trace, name, leaf, False, axis) or UNKNOWN)

    def _compare_static_fields(self, argument: Argument, mapper: Mapper) -> None:
        """To find its compiled code, `jit` asks whether static fields equal those of past calls."""
        earlier = self._call.frame.run.notes(_StaticArrays)
        for path, array in mapper.static_arrays.items():
            if (size(array.shape) or 0) > 1:
                first = earlier.setdefault((self._trace.wrap, argument.name, path), array)
                if first is not array and first.shape == array.shape:
                    sure = Confidence.OBSERVED
                    self._refuse(argument, Refusal.UNHASHABLE, array, "ValueError", path, sure)
                elif first is array and not array.guessed and not _is_guess(argument.value):
                    sure = Confidence.LATENT
                    self._refuse(argument, Refusal.STATIC_ARRAY, array, "ValueError", path, sure)

    def _refuse(
        self,
        argument: Argument,
        refusal: Refusal,
        culprit: Value,
        raises: str,
        path: str,
        sure: Confidence,
    ) -> None:
        wrap = self._trace.wrap
        event = BadArgument(wrap, argument, refusal, culprit, raises, path)
        event.confidence = sure
        frame, node = self._call.frame, self._call.node
        if isinstance(self._call, AssumedCall) and wrap.target is not None:
            frame, node = (
                Frame(frame.run, wrap.target.scope),
                parameter(wrap.target, argument.name) or wrap.target.node,
            )
        frame.emit(node, event, culprit if isinstance(culprit, Tracer) else None)


def _is_annotated_static(argument: Argument, value: Value) -> bool:
    """Whether a call passes what could not be seen. If that was an array, no call would work."""
    is_seen = value is argument.value or argument.value is UNSUPPLIED
    return not is_seen and isinstance(value, Array)


def _is_guess(value: Value) -> bool:
    return isinstance(value, Instance) and value.fallback is not None


def _sureness(argument: Argument, value: Value, culprit: Value) -> Confidence:
    """How sure it is that a leaf which is no array really crosses."""
    if isinstance(culprit, Instance) and culprit.fallback is not None:
        # A subclass may be a pytree, or another module may register the class.
        cls = culprit.cls
        extensible = (
            not isinstance(cls, Class)
            or cls.traits.subclasses
            or cls.inherited(lambda traits: traits.abstract)
        )
        # A class with no methods and no fields is a namespace, and stands for its constants.
        is_namespace = isinstance(cls, Class) and not (
            cls.traits.fields or any(isinstance(node, Def) for node in cls.node.body)
        )
        if extensible or is_namespace or culprit is not value:
            return Confidence.GUARDED
        return Confidence.ASSUMED if argument.name == "self" else Confidence.LATENT
    if culprit is not value and (_is_guess(value) or value is not argument.value):
        return Confidence.GUARDED
    if culprit in type_hints.SETTINGS or (
        isinstance(culprit, Host) and isinstance(argument.value, Unknown)
    ):
        # Only its annotation says what it is.
        return Confidence.LATENT
    return Confidence.OBSERVED
