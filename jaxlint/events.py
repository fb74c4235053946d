"""What the interpreter saw. Checks turn these events into findings, and fixes read them too."""

from __future__ import annotations

import ast
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

from jaxlint.values import Array, Confidence, Function, Mutable, Site, Trace, Tracer, Value, Wrap

# The name of a trace that stands for any other, by the kinds of its tracers.
POSSIBLE = "jaxlint.possible"


class Activation(NamedTuple):
    """One call on the interpreter's stack. `call` is None where no line of the project makes it."""

    call: Site | None
    function: Function
    arguments: dict[str, Value]


class Event:
    """The engine fills in these fields when the event is emitted."""

    # The expression or statement at which JAX would raise.
    site: Site
    stack: tuple[Activation, ...] = ()
    # The innermost transform at work.
    trace: Trace | None = None
    # Other places that bear on the fault, each with a few words.
    steps: tuple[tuple[Site, str], ...] = ()
    confidence: Confidence = Confidence.OBSERVED
    raises: str = ""
    # The function whose arguments were assumed on the way here, because no caller was in sight.
    premise: str = ""


class Use(Enum):
    """Why a value had to be concrete."""

    # site: the call. `callee` is "numpy.sin", "scipy.special.erf", "numpy.ndarray.dot"...
    NUMPY_CALL = "numpy call"
    # site: the subscript that is assigned to.
    NUMPY_STORE = "numpy store"
    # site: the subscript, of a NumPy array, of a list or tuple, or of a dict.
    ARRAY_INDEX = "array index"
    LIST_INDEX = "list index"
    DICT_KEY = "dict key"
    # site: the call. `callee` is "builtins.int", "math.sin", "jax.Array.item"...
    SCALAR = "scalar"
    # site: the f-string or the `%` expression.
    FORMAT = "format"
    # site: the tested expression, or the call of `callee` ("builtins.max", "builtins.bool"...).
    BRANCH = "branch"
    # site: the test, or the call of `range`.
    WHILE_TEST = "while test"
    RANGE_BOUND = "range bound"
    # site: the call of `callee`, whose `parameter` is a shape, an axis or another static option.
    SHAPE = "shape"
    # site: the subscript.
    SLICE_BOUND = "slice bound"


class NeededConcrete(Event):
    """A tracer was used where Python, NumPy or JAX needs a real value."""

    # The JAX function that does what a NumPy or SciPy `callee` does.
    twin = ""

    def __init__(
        self,
        value: Tracer,
        use: Use,
        operand: ast.AST | None,
        raises: str,
        callee: str = "",
        parameter: str = "",
    ) -> None:
        self.value = value
        self.use = use
        # The expression that holds the tracer, if it can be told.
        self.operand = operand
        self.raises = raises
        self.callee = callee
        self.parameter = parameter
        self.confidence = value.confidence


class DynamicShape(Event):
    """The shape of a result depends on the data in `value`.

    The site is a call of `callee`, which `parameter` would give a size, if it has such a one.
    Without a callee, the site is a subscript and `value` is its Boolean mask.
    """

    def __init__(
        self,
        value: Tracer,
        operand: ast.AST | None,
        raises: str,
        callee: str = "",
        parameter: str = "",
    ) -> None:
        self.value = value
        self.operand = operand
        self.raises = raises
        self.callee = callee
        self.parameter = parameter
        self.confidence = value.confidence


class Argument(NamedTuple):
    """One argument of a call to a transformed function, as the caller passed it."""

    # The parameter's name; `*args[0]` or `argument 2` where it has none of its own.
    name: str
    # None if it was passed by keyword.
    position: int | None
    value: Value
    # Its expression, if the call spells it out.
    node: ast.AST | None
    # Declared static, traced, or neither: not mapped, not differentiated, or filtered out.
    static: bool
    traced: bool


class Crossed(Event):
    """A transformed function was called: at the site, or by assumption because nothing calls it."""

    # The call is too doubtful to stand in for an analysis on assumed arguments.
    doubtful = False

    def __init__(self, wrap: Wrap, arguments: list[Argument], assumed: bool, open: bool) -> None:
        self.wrap = wrap
        self.arguments = arguments
        self.assumed = assumed
        # The call has further arguments, behind a `*` or `**`, that are unknown.
        self.open = open


class Refusal(Enum):
    UNHASHABLE = "unhashable"
    NOT_AN_ARRAY = "not an array"
    # A tracer in a `custom_vjp`'s `nondiff_argnums`.
    TRACED_NONDIFF = "traced nondiff"
    # Accepted, but it was changed since the call that compiled it.
    STALE = "stale"
    # Accepted, but it compiles again on every call.
    VARIES = "varies"
    # Accepted, but its shape differs on every call.
    RESHAPED = "reshaped"
    # Accepted once, but a static field of it holds an array, which the next call cannot compare.
    STATIC_ARRAY = "static array"


class BadArgument(Event):
    """An argument does not suit the way it crosses a transform. `culprit` is the part at fault."""

    def __init__(
        self,
        wrap: Wrap,
        argument: Argument,
        refusal: Refusal,
        culprit: Value,
        raises: str = "",
        detail: str = "",
    ) -> None:
        self.wrap = wrap
        self.argument = argument
        self.refusal = refusal
        self.culprit = culprit
        self.raises = raises
        # The way from the argument to the culprit, as in `["ids"]`, or the field that changed.
        self.detail = detail


class BadResult(Event):
    """A transformed function returns `culprit`, which is no array, at the path `detail`."""

    raises = "TypeError"

    def __init__(self, wrap: Wrap, culprit: Value, detail: str) -> None:
        self.wrap = wrap
        self.culprit = culprit
        self.detail = detail


class Flaw(Enum):
    # `subject` is the name or the number in the declaration `option`.
    NO_SUCH_PARAMETER = "no such parameter"
    WRONG_TYPE = "wrong type"
    DONATED = "donated"
    # `subject` is a parameter that is declared static, but not for the way this call passes it.
    NOT_APPLIED = "not applied"
    # `subject` is a parameter annotated `Static` under a jit that ignores annotations.
    IGNORED_ANNOTATION = "ignored annotation"
    # A new function is jitted each time this code runs.
    REBUILT = "rebuilt"


class BadWrap(Event):
    """A transform is applied wrongly."""

    def __init__(
        self, wrap: Wrap, flaw: Flaw, option: str = "", subject: str | int = "", raises: str = ""
    ) -> None:
        self.wrap = wrap
        self.flaw = flaw
        self.option = option
        self.subject = subject
        self.raises = raises


class ItemAssigned(Event):
    """The site is a subscript of a JAX array, as the target of `=`, `+=` or `del`."""

    raises = "TypeError"

    def __init__(self, value: Tracer | Array) -> None:
        self.value = value


class Escaped(Event):
    """A tracer was stored where it outlives its trace; or, given `store`, used after that."""

    # The object that it was stored in, unless that is a library's.
    holder: Mutable | None = None

    def __init__(self, value: Tracer, store: Escaped | None = None, raises: str = "") -> None:
        self.value = value
        self.store = store
        self.raises = raises


class MayReach(Event):
    """The site passes `value` to a method of an object whose class is not known for sure."""

    def __init__(self, value: Tracer) -> None:
        self.value = value


class HostEffect(Event):
    """A call that runs once, while tracing. `kind` is "print", "random" or "time"."""

    def __init__(self, kind: str, callee: str, value: Tracer | None = None) -> None:
        self.kind = kind
        self.callee = callee
        self.value = value


class JitDisabled(Event):
    """The site switches jit off for the rest of the process."""


class Misuse(Enum):
    """A breach of what JAX or Flax demands. Each has a name of its own, and the exception."""

    CARRY = "carry", "TypeError"
    NO_PAIR = "no pair", "TypeError"
    ARMS = "arms", "TypeError"
    ARRAY_TEST = "array test", "TypeError"
    AXES_COUNT = "axes count", "ValueError"
    AXES_TREE = "axes tree", "ValueError"
    NOTHING_MAPPED = "nothing mapped", "ValueError"
    NOT_MAPPABLE = "not mappable", "TypeError"
    NO_SUCH_AXIS = "no such axis", "ValueError"
    AXIS_SIZES = "axis sizes", "ValueError"
    NOT_A_SCALAR = "not a scalar", "TypeError"
    UNDECLARED_AUX = "undeclared aux", "TypeError"
    NO_AUX = "no aux", "TypeError"
    INTEGER_OUTPUT = "integer output", "TypeError"
    INTEGER_INPUT = "integer input", "TypeError"
    NO_SUCH_ARGUMENT = "no such argument", "TypeError"
    REVERSED_LOOP = "reversed loop", "ValueError"
    RULE_PAIR = "rule pair", "TypeError"
    RULE_PRIMAL = "rule primal", "TypeError"
    RULE_COTANGENTS = "rule cotangents", "TypeError"
    LIST_ARGUMENT = "list argument", "TypeError"
    LIST_OPERAND = "list operand", "TypeError"
    LIST_INDEX = "list index", "TypeError"
    DONATED = "donated", "RuntimeError"
    NO_STREAM = "no stream", "InvalidRngError"
    IMMUTABLE = "immutable", "ModifyScopeVariableError"


class Breach(Event):
    """The site is where JAX raises. `details` are the names and values that the message tells."""

    def __init__(self, misuse: Misuse, details: dict[str, object]) -> None:
        self.misuse = misuse
        self.details = details
        self.raises = misuse.value[1]


class StaleCapture(Event):
    """The site calls a jitted function, after a change to `name`, which that has captured."""

    def __init__(self, wrap: Wrap, name: str) -> None:
        self.wrap = wrap
        self.name = name


class LostUpdate(Event):
    """The site updates the copy that a transform made of an NNX object, which is then dropped."""

    def __init__(self, wrap: Wrap) -> None:
        self.wrap = wrap


class NanGradient(Event):
    """The site is a `where` with an `operation` in one branch that is singular at a zero `operand`.

    That branch is chosen where `test` has the outcome `when`.
    """

    def __init__(self, operation: ast.expr, operand: ast.expr, test: ast.expr, when: bool) -> None:
        self.operation = operation
        self.operand = operand
        self.test = test
        self.when = when


class Truncated(Event):
    """The site asks JAX for a `dtype` of 64 bits."""

    def __init__(self, dtype: str) -> None:
        self.dtype = dtype


class Reuse(Enum):
    TWICE = "twice"
    EACH_ROUND = "each round"
    EACH_ROW = "each row"
    EACH_LEAF = "each leaf"
    # It is spent, and then returned or stored.
    KEPT = "kept"
    # It stays in its field, and the key that should follow it is dropped.
    NOT_ADVANCED = "not advanced"


class KeyReused(Event):
    """The site is a call that spends a key, as the call `first` does too.

    The operands are the key's expressions, where the calls spell them out. `spare` names a fresh
    key that is never read.
    """

    def __init__(
        self,
        kind: Reuse,
        operand: ast.expr | None,
        first: Site,
        first_operand: ast.expr | None,
        spare: str,
    ) -> None:
        self.kind = kind
        self.operand = operand
        self.first = first
        self.first_operand = first_operand
        self.spare = spare


class Discarded(Event):
    """The site is a call of `update`, which copies `target`.

    Its result is dropped, or is given to a `variable` that is never read.
    """

    def __init__(self, update: str, target: ast.expr | None, variable: str) -> None:
        self.update = update
        self.target = target
        self.variable = variable


class UnwaitedTiming(Event):
    """The site reads a clock, while the work of `call` may still be running."""

    def __init__(self, call: ast.Call) -> None:
        self.call = call


class Removal(NamedTuple):
    """A name, or a keyword as in `jax.numpy.clip(a_min=)`, that JAX has dropped."""

    name: str
    # The first release without it.
    removed: tuple[int, ...]
    # A dotted name or a keyword that can stand in its place, or "".
    replacement: str
    # The first release that has the replacement.
    since: tuple[int, ...]
    advice: str
    # The first release that refuses the keyword even if it is None or False, if one does.
    unset_removed: tuple[int, ...] | None


class RemovedName(Event):
    """The site is an import's alias, an attribute, a call or a keyword that names a removal."""

    def __init__(self, removal: Removal, version: tuple[int, ...] | None, raises: str) -> None:
        self.removal = removal
        # The project's JAX, if it can be told. `raises` is "" if that still has the name.
        self.version = version
        self.raises = raises


class Facts:
    """Everything that an analysis learnt of each expression; kept for fixes and for hover."""

    def __init__(self, is_exhaustive: bool = False) -> None:
        # Whether to follow even a call that brings nothing new, and whether one was skipped.
        self.is_exhaustive = is_exhaustive
        self.has_gaps = False
        # The values that an expression, or a parameter's `ast.arg`, had on each visit.
        self.values: dict[ast.AST, list[Value]] = {}
        # The same, for the visits inside a trace alone.
        self.traced: dict[ast.AST, list[Value]] = {}
        # The project's functions that a call entered, directly or through a transform.
        self.callees: dict[ast.AST, list[Function]] = {}
        self.events: list[Event] = []
        # Given a frame, an expression and its value, this may know better.
        self.refine: Callable[[Any, ast.AST, Value], Value] | None = None

    def record(self, node: ast.AST, value: Value, trace: Trace | None) -> None:
        self.values.setdefault(node, []).append(value)
        if trace is not None:
            self.traced.setdefault(node, []).append(value)
