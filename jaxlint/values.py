"""The abstract values that stand in for Python objects while a program is interpreted."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any, Literal, NamedTuple, TypeVar, final

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
# None for an unknown rank, and in place of an unknown length.
Shape = tuple[int | None, ...] | None
# How an object hashes: by identity, by its fields, not at all, or in its own way.
Hashing = Literal["identity", "fields", "none", "own"]
# How an object takes part in a pytree; `models.tracing.pytrees.tree_kind` explains each.
TreeKind = Literal["fields", "arrays", "custom", "static", "leaf", "unseen"]
Trait = TypeVar("Trait")

# The kinds of tracer, as bits: one value can be several at once.
STAGED, BATCHED, DIFFERENTIATED = 1, 2, 4
# The same on every device of a `shard_map` that is not staged.
REPLICATED = 8
# Differentiated, and computed by a loop that only forward mode can differentiate.
FORWARD_ONLY = 16
# A tracer of these kinds has no number; one that is only differentiated or replicated has.
ABSTRACT = STAGED | BATCHED


class Confidence(IntEnum):
    """How well founded a belief is. A conclusion is as weak as its weakest premise."""

    # Behind a test on the same value, which probably exists to keep tracers out.
    GUARDED = 0
    # True on some paths only, or behind a test that cannot be decided.
    MAYBE = 1
    # Assumed of a parameter that has a default or may be a pytree, so a call might yet work.
    LATENT = 2
    # No caller shows what a parameter is, and it is taken for an array.
    ASSUMED = 3
    OBSERVED = 4


class Strong(str):
    """The kind of a dtype that is not weak, so that no loop promotes it.

    It equals the plain kind, which may be either. A float's `width` is "wide" for 32 bits or more,
    "complex", the name of a narrower type, or "" if it is unknown.
    """

    width = ""


class Site(NamedTuple):
    path: str
    node: ast.AST


class Value:
    """Inner loops test for a final class by `type`, as a failing `isinstance` is slow."""

    __slots__ = ()


class Unknown(Value):
    """Anything. `about` names the tracers that went into the unseen code that made it."""

    __slots__ = ("about",)

    def __init__(self, about: frozenset[Origin] = frozenset()) -> None:
        self.about = about


@final
class Probable(Unknown):
    """An unknown value about which there is a guess. What rests on it is at most a warning.

    What unseen code makes of a `tracer` is probably traced, and what it makes of an object is
    probably `like` that object. What is a `function` on some paths is probably that function.
    """

    __slots__ = ("function", "like", "tracer")

    def __init__(
        self, about: frozenset[Origin], tracer: Tracer | None, like: Instance | None
    ) -> None:
        self.about = about
        self.tracer = tracer
        self.like = like
        self.function: Value | None = None


@final
class Const(Value):
    """A Python constant. It `varies` if it counts the steps of a loop."""

    __slots__ = ("value", "varies")

    def __init__(self, value: Any, varies: bool = False) -> None:
        self.value = value
        self.varies = varies


class Host(Value):
    """A Python value known by type alone: bool, int, float, number, str, dtype, callable or class.

    A `measured` one follows from shapes or counts, so a test on it can go either way. If it
    follows from unknown shapes alone, it is `shaped`: the real shapes may always take one arm.
    """

    __slots__ = ("measured", "shaped", "type", "varies")

    def __init__(
        self, type: str, varies: bool = False, measured: bool = False, shaped: bool = False
    ) -> None:
        self.shaped = shaped
        self.type = type
        self.varies = varies
        self.measured = measured


class DType(Host):
    """An array's dtype. `kind` is bool, int, float, or None if it is unknown."""

    __slots__ = ("kind",)

    def __init__(self, kind: str | None) -> None:
        super().__init__("dtype")
        self.kind = kind


class Shown(Host):
    """A string that a tracer was formatted into."""

    __slots__ = ("tracer",)

    def __init__(self, tracer: Tracer) -> None:
        super().__init__("str")
        self.tracer = tracer


class Array(Value):
    """A concrete array, NumPy's or JAX's. `dtype` is bool, int, float, str or None.

    A `guessed` array is known only from an annotation. One of NumPy's whose shape is unknown
    may be a scalar, unless it was `constructed` by a function that always makes an array.
    """

    __slots__ = ("constructed", "dtype", "guessed", "numpy", "shape")

    def __init__(
        self, numpy: bool, dtype: str | None = None, shape: Shape = None, guessed: bool = False
    ) -> None:
        self.numpy = numpy
        self.dtype = dtype
        self.shape = shape
        self.guessed = guessed
        self.constructed = False


@final
class Tracer(Value):
    """What a transform passes in place of an array, and all that is computed from that.

    `sources` are the parameters that it derives from. `op` is the first JAX operation on its way:
    under staging that result is traced whatever the inputs are, so a tracer with an `op` stays one
    when its sources become static. An `opaque` tracer may really be a pytree of tracers.
    """

    __slots__ = ("confidence", "dtype", "kinds", "op", "opaque", "shape", "sources", "trace")

    def __init__(
        self,
        kinds: int,
        trace: Trace,
        sources: frozenset[Origin],
        op: Operation | None,
        confidence: Confidence,
        dtype: str | None = None,
        shape: Shape = None,
        opaque: bool = False,
    ) -> None:
        self.kinds = kinds
        self.trace = trace
        self.sources = sources
        self.op = op
        self.confidence = confidence
        self.dtype = dtype
        self.shape = shape
        self.opaque = opaque

    def like(self, dtype: str | None, shape: Shape = None, opaque: bool = False) -> Tracer:
        """A tracer with the same provenance."""
        return Tracer(
            self.kinds, self.trace, self.sources, self.op, self.confidence, dtype, shape, opaque
        )

    def as_tree(self) -> Tracer:
        """Any pytree of tracers with the same provenance."""
        return self.like(None, None, True)


class Mutable(Value):
    """An object on the heap. `born` orders its creation against branches, calls and traces."""

    __slots__ = ("born",)
    born: int


class Seq(Mutable):
    """A tuple, list, set, range or iter.

    If its length is unknown, `items` is empty and `rest` stands for any element. A `guessed` one
    is known only from an annotation, and is often an array in truth.
    """

    __slots__ = ("guessed", "items", "rest", "type")

    def __init__(
        self, type: str, items: list[Value], rest: Value | None = None, born: int = 0
    ) -> None:
        self.type = type
        self.items = items
        self.rest = rest
        self.born = born
        self.guessed = False

    @property
    def members(self) -> list[Value]:
        """The items that are known, and the value that stands for the others."""
        return self.items if self.rest is None else [*self.items, self.rest]


class Generator(Seq):
    """An iterator with faults still to come: `steps` has the events that precede each item."""

    __slots__ = ("steps",)

    def __init__(self, produced: Seq, steps: list[list[Any]]) -> None:
        super().__init__("iter", produced.items, produced.rest, produced.born)
        self.steps = steps


@final
class Dict(Mutable):
    """A dict. `rest`, if set, stands for the value of any key that `entries` does not know.

    A `frozen` one is a library's mapping that can be hashed.
    """

    __slots__ = ("entries", "frozen", "rest")

    def __init__(self, entries: dict[Any, Value], rest: Value | None = None, born: int = 0) -> None:
        self.entries = entries
        self.frozen = False
        self.rest = rest
        self.born = born

    @property
    def members(self) -> list[Value]:
        """The values that are known, and the one that stands for the others."""
        known = list(self.entries.values())
        return known if self.rest is None else [*known, self.rest]


@final
class Slice(Value):
    __slots__ = ("parts",)

    def __init__(self, parts: tuple[Value, Value, Value]) -> None:
        self.parts = parts


class Indexable(Value):
    """An object of a model's own whose subscripts the library evaluates."""

    __slots__ = ()


@final
class Union(Value):
    """One of a few unlike values."""

    __slots__ = ("options",)

    def __init__(self, options: tuple[Value, ...]) -> None:
        self.options = options


@final
class External(Value):
    """A module, function or class outside the project, by its canonical dotted name."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def inherited(self, trait: Callable[[Traits], Trait | None]) -> Trait | None:
        """An outside class has no traits."""
        return None


@final
class Alias(Value):
    """A subscripted type, as in `list[int]`, or a union of types."""

    __slots__ = ("args", "origin")

    def __init__(self, origin: Value, args: list[Value]) -> None:
        self.origin = origin
        self.args = args


class Scope(Mutable):
    """The variables of one function call, class body or module."""

    __slots__ = ("module", "parent", "redirects", "vars")

    def __init__(self, module: Module, parent: Scope | None, born: int) -> None:
        self.module = module
        self.parent = parent
        self.born = born
        self.vars: dict[str, Value] = {}
        # Where `global` and `nonlocal` send a name.
        self.redirects: dict[str, Scope] | None = None


@final
class Module(Value):
    """A module of the project. `path` is a folder for a namespace package."""

    __slots__ = ("done", "opened", "path", "scope", "versions")

    def __init__(self, path: str, opened: list[Function] | None = None) -> None:
        self.path = path
        self.scope = Scope(self, None, 0)
        # The names, and the top-level statements, that have been evaluated.
        self.done: set[object] = set()
        # For a name that several statements bind, its value after each of those.
        self.versions: dict[tuple[str, ast.stmt], Value] = {}
        # The log of the functions whose bodies are run or read.
        self.opened = [] if opened is None else opened


@final
class Imported(Value):
    """An imported name that nothing has used yet."""

    __slots__ = ("attribute", "importer", "level", "loaded", "module")

    def __init__(self, importer: str, module: str, level: int, attribute: str | None) -> None:
        self.importer = importer
        self.module = module
        self.level = level
        self.attribute = attribute
        # Set once some path has used it, so that the paths that have not can be joined with it.
        self.loaded: Value | None = None


@final
class Function(Mutable):
    __slots__ = ("attributes", "defaults", "node", "owner", "scope")

    def __init__(self, node: FunctionNode, scope: Scope, owner: Class | None, born: int) -> None:
        self.node = node
        self.scope = scope
        self.owner = owner
        self.born = born
        self.defaults: dict[str, Value] = {}
        self.attributes: dict[str, Value] = {}

    @property
    def code(self) -> FunctionNode:
        """Its node, for whoever looks into the body: the analysis then depends on that."""
        self.scope.module.opened.append(self)
        return self.node

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name

    @property
    def site(self) -> Site:
        return Site(self.scope.module.path, self.node)


@final
class Partial(Value):
    """A callable with leading arguments: `functools.partial`, JAX's `Partial`, a bound method."""

    __slots__ = ("args", "function", "kind", "kwargs")

    def __init__(
        self, function: Value, args: list[Value], kwargs: dict[str, Value], kind: str = "partial"
    ) -> None:
        self.function = function
        self.args = args
        self.kwargs = kwargs
        # "partial", "pytree" or "method"; "open" if some of its arguments are unknown.
        self.kind = kind


class Native(Value):
    """A callable that a model made. `run` takes the engine's `Call`."""

    __slots__ = ("calls", "run")

    def __init__(self, run: Callable[[Any], Value]) -> None:
        self.run = run
        self.calls = 0


@final
class Obscured(Value):
    """A function behind a decorator that is out of sight, which probably still calls it."""

    __slots__ = ("function",)

    def __init__(self, function: Value) -> None:
        self.function = function


@final
class Descriptor(Value):
    """A function under `property`, `cached_property`, `staticmethod` or `classmethod`."""

    __slots__ = ("function", "kind", "setter")

    def __init__(self, kind: str, function: Value, setter: Value | None = None) -> None:
        self.setter = setter
        self.kind = kind
        self.function = function


class Field(NamedTuple):
    """One field of a dataclass, a named tuple or the like."""

    annotation: ast.expr | None
    scope: Scope
    # The options given to `field(...)`; a plain default is stored as "default".
    options: dict[str, Value]
    static: bool


class Traits:
    """What decorators, bases and registrations have made of one class. None: they did not say."""

    # The keywords of its `class` statement.
    keywords: Mapping[str, Value] = {}
    subclasses: tuple[Class, ...] = ()
    # A base, a metaclass or a decorator that is out of sight may have done anything to it.
    unseen: bool | None = None
    # It was handed to code that is out of sight, which may have registered it.
    escaped = False
    abstract: bool | None = None
    fields: dict[str, Field] | None = None
    hashing: Hashing | None = None
    # An enum's members, and whether they are integers.
    members: list[Instance] | None = None
    integral: bool | None = None
    # How it is a pytree: as it was registered, or as all its subclasses are too.
    pytree: TreeKind | None = None
    inherited_pytree: TreeKind | None = None
    # A "custom" pytree's functions to flatten and to unflatten.
    flattening: tuple[Value, Value] | None = None
    # For a pytree that is unflattened by calling the class, the fields that it is given.
    init_fields: tuple[str, ...] | None = None
    # Other modules' registrations have been run for it.
    sought_elsewhere = False
    # A library threads its state through transforms, so that a store in it leaks nothing.
    managed: bool | None = None
    # A library expects its `__call__` to be traced.
    traced_call: bool | None = None
    # The name of a method that a library calls after `__init__`.
    after_init: str | None = None
    # Called with a frame, a node and an instance, before an attribute of that is read.
    prepare: Callable[[Any, ast.AST, Instance], None] | None = None


@final
class Class(Mutable):
    """A class of the project."""

    __slots__ = ("attributes", "bases", "mro", "node", "scope", "traits")

    def __init__(self, node: ast.ClassDef, scope: Scope, bases: list[Value], born: int) -> None:
        self.node = node
        self.scope = scope
        self.bases = bases
        self.born = born
        self.attributes: dict[str, Value] = {}
        self.mro: list[Value] = [self]
        self.traits = Traits()

    def inherited(self, trait: Callable[[Traits], Trait | None]) -> Trait | None:
        """A trait of the class, or of its nearest ancestor that has it."""
        for base in self.mro:
            if type(base) is Class and (found := trait(base.traits)) is not None:
                return found
        return None


@final
class Instance(Mutable):
    """An object. If its construction was not seen, `fallback` supplies the missing fields."""

    __slots__ = ("cls", "fallback", "fields")

    def __init__(self, cls: Class | External, fields: dict[str, Value], born: int) -> None:
        self.cls = cls
        self.fields = fields
        self.born = born
        self.fallback: Callable[[str], Value | None] | None = None

    def with_fields(self, fields: dict[str, Value], born: int) -> Instance:
        """Another object of its class, which gets the fields that it lacks in the same way."""
        twin = Instance(self.cls, fields, born)
        twin.fallback = self.fallback
        return twin


def unseen_field(name: str) -> None:
    """The `fallback` of an object that may have further fields, of which nothing is known."""


class AnyInstance:
    """The `fallback` of an object that stands for any instance of its class, or of a subclass."""

    __slots__ = ("field",)

    def __init__(self, field: Callable[[str], Value | None]) -> None:
        self.field = field

    def __call__(self, name: str) -> Value | None:
        return self.field(name)


@final
class Wrap(Value):
    """A function under a transform: the value of `jax.jit(f)`, or the body given to `scan`.

    `site` is the call or the decorator that applied the transform. `target` is the project's
    function at the bottom of `inner`, and `names` its positional parameters that are still free.
    """

    __slots__ = (
        "attributes",
        "calls",
        "inner",
        "names",
        "options",
        "site",
        "target",
        "transform",
    )

    def __init__(
        self,
        transform: str,
        site: Site,
        inner: Value,
        options: dict[str, Value],
        target: Function | None,
        names: list[str],
    ) -> None:
        self.transform = transform
        self.site = site
        self.inner = inner
        self.options = options
        self.target = target
        self.names = names
        self.calls = 0
        self.attributes: dict[str, Value] = {}


class Trace:
    """One run of a transform over its function, begun when `depth` calls were on the stack."""

    __slots__ = ("born", "depth", "escapes", "finished", "kind", "parent", "wrap")

    def __init__(self, wrap: Wrap, kind: int, parent: Trace | None, born: int, depth: int) -> None:
        self.wrap = wrap
        self.depth = depth
        self.kind = kind
        self.parent = parent
        self.born = born
        self.finished = False
        # Its tracers that were stored outside it, each with the event that says where.
        self.escapes: dict[Tracer, Any] = {}


class Origin:
    """A parameter that a transform traced. `passed` is the leaf that the caller gave for it.

    `whole` is false if that leaf is only a part of the argument.
    """

    __slots__ = ("name", "passed", "trace", "tracer", "whole")
    # The tracer that stands for the leaf inside the trace.
    tracer: Tracer

    def __init__(self, trace: Trace, name: str, passed: Value, whole: bool) -> None:
        self.trace = trace
        self.name = name
        self.passed = passed
        self.whole = whole


class Operation(NamedTuple):
    """A JAX operation that returned a tracer. It is `static` if all its inputs were concrete."""

    site: Site
    name: str
    static: bool


UNKNOWN = Unknown()
# A tree of JAX arrays whose structure is unknown, such as a model's parameters; or a part of one.
ARRAY_TREE = Unknown()
# The argument of a transformed function that nothing calls.
UNSUPPLIED = Unknown()
# What a call gives that never returns.
NEVER = Unknown()
NONE, TRUE, FALSE = Const(None), Const(True), Const(False)
BOOL, INT, FLOAT, NUMBER, STR = (Host(t) for t in ("bool", "int", "float", "number", "str"))
SIZE, EITHER = Host("int", measured=True, shaped=True), Host("bool", measured=True)
