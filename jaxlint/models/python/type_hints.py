"""Stand-ins for values that only an annotation describes."""

from __future__ import annotations

import ast
from functools import lru_cache

from jaxlint.engine.core import usage
from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.lattice import as_traced, constant, is_none, join_all
from jaxlint.engine.core.state import Context, Run
from jaxlint.engine.semantics import calls, objects, parameters, virtual
from jaxlint.models.python.records import fields_of
from jaxlint.models.registry import NODES
from jaxlint.project.consulted import ANY_METHOD, body_of
from jaxlint.project.files.parsing import parse
from jaxlint.project.files.reading import SourceError
from jaxlint.project.nodes import last_name
from jaxlint.values import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    STR,
    UNKNOWN,
    Alias,
    AnyInstance,
    Array,
    Class,
    Const,
    Dict,
    DType,
    External,
    Function,
    Host,
    Instance,
    Probable,
    Scope,
    Seq,
    Union,
    Unknown,
    Value,
    unseen_field,
)

CALLABLE, CLASS, DTYPE = SETTINGS = Host("callable"), Host("class"), DType(None)
_SCALARS = {"bool": BOOL, "int": INT, "float": FLOAT, "str": STR, "Callable": CALLABLE}
_SEQUENCES = {
    "list": "list",
    "List": "list",
    "Sequence": "tuple",
    "tuple": "tuple",
    "Tuple": "tuple",
}
_MAPPINGS = frozenset({"dict", "Dict", "Mapping"})
_WRAPPERS = frozenset({"Annotated", "Final", "Static"})
_ARRAYS = frozenset(
    {"jax.Array", "chex.Array", "chex.ArrayDevice", "chex.PRNGKey", "jax.typing.ArrayLike"}
)
# The steps that the `__init__` of a stand-in may take.
_INIT_BUDGET = 600


def annotated(run: Run, scope: Scope, annotation: ast.expr | None) -> Value:
    if annotation is None:
        return UNKNOWN
    stand_in = _stand_in(run, scope, evaluate(run, scope, annotation), 0)
    is_bare = isinstance(stand_in, Array) and (stand_in.dtype, stand_in.shape) == (None, None)
    run.types_unsure |= stand_in is not UNKNOWN and not is_bare
    return stand_in


def parameter(run: Run, function: Function, name: str, given: Unknown) -> Value:
    """What an unknown argument or result is, going by its annotation.

    Only the project's classes and probable tracers are filled in. For the rest, an annotation is
    too often loose to decide a test by.
    """
    known = run.cached(_Annotations)
    if (function.node, name) not in known:
        known[function.node, name] = UNKNOWN
        was_unsure = run.types_unsure
        known[function.node, name] = _annotated_as(run, function, name)
        run.types_unsure = was_unsure
    stand_in = known[function.node, name]
    if isinstance(stand_in, Instance) and isinstance(stand_in.cls, Class):
        run.types_unsure = True
        cls = given.like.cls if isinstance(given, Probable) and given.like else None
        if isinstance(cls, Class) and stand_in.cls in cls.mro:
            return synthetic_instance(run, cls)
        return stand_in
    return as_traced(given) if isinstance(stand_in, Array) else given


class _Annotations(dict[tuple[ast.AST, str], Value]):
    pass


def _annotated_as(run: Run, function: Function, name: str) -> Value:
    node, owner = function.node, function.owner
    if name == "return":
        result = annotated(run, function.scope, getattr(node, "returns", None))
        if isinstance(result, Instance):
            # It stands for whatever each call returns.
            result = result.with_fields({}, result.born)
            run.plural.add(result)
        return result
    written = parameters.named(node.args)
    is_method = owner is not None and node in owner.node.body
    if owner and is_method and written and name == written[0].arg:
        decorators = set(map(last_name, getattr(node, "decorator_list", ())))
        implicit = function.name in ("__new__", "__init_subclass__", "__class_getitem__")
        if not implicit and decorators.isdisjoint(("staticmethod", "classmethod")):
            return synthetic_instance(run, owner)
    annotation = next((p.annotation for p in written if p.arg == name), None)
    return annotated(run, function.scope, annotation)


def evaluate(run: Run, scope: Scope, annotation: ast.expr) -> Value:
    """The type that an annotation names."""
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        if (quoted := _unquoted(annotation.value)) is None:
            return UNKNOWN
        annotation = quoted
    before, run.context = run.context, Context()
    run.muted += 1
    try:
        return Frame(run, scope).eval(annotation)
    finally:
        run.muted -= 1
        run.context = before


@lru_cache(1024)
def _unquoted(text: str) -> ast.expr | None:
    try:
        body = parse("", text.strip()).body
    except SourceError:
        return None
    return body[0].value if len(body) == 1 and isinstance(body[0], ast.Expr) else None


def is_static(kind: Value) -> bool:
    """Whether a type is jaxlint's `Static[...]`, alone or beside None."""
    if not isinstance(kind, Alias) or not isinstance(kind.origin, External):
        return False
    if kind.origin.name in ("typing.Union", "typing.Optional"):
        return any(is_static(option) for option in kind.args)
    return kind.origin.name == "jaxlint.Static"


class SyntheticParts(list[Value]):
    """What the `__init__` of each stand-in has made."""


class _SyntheticInstances(dict[Class, Instance]):
    pass


def renew_instances(run: Run) -> None:
    """Drop the stand-ins, with whatever has been written to them."""
    run.renew(_SyntheticInstances, _Annotations, SyntheticParts)


def synthetic_instance(run: Run, cls: Class) -> Instance:
    """An instance whose fields are known only by their annotations and by `__init__`."""
    instances, run.types_unsure = run.cached(_SyntheticInstances), True
    if cls not in instances:
        instance = instances[cls] = Instance(cls, {}, cls.born)
        built: list[dict[str, Value]] = []

        def field(name: str) -> Value | None:
            declared = _declared(run, cls, name)
            if declared is not None or objects.class_attribute(Frame(run, cls.scope), cls, name):
                return declared
            if not built:
                built.append({})
                built[0] = _initialised(run, cls, instance)
                run.cached(SyntheticParts).extend(built[0].values())
            return built[0].get(name)

        instance.fallback = AnyInstance(field)
    return instances[cls]


def _declared(run: Run, cls: Class, name: str) -> Value | None:
    field = fields_of(cls).get(name)
    if field is not None:
        stand_in = annotated(run, field.scope, field.annotation)
        may_be_unset = is_none(field.options.get("default", UNKNOWN))
        return join_all([stand_in, NONE]) if may_be_unset else stand_in
    for base in cls.mro:
        if isinstance(base, Class):
            stored = base.attributes.get(name)
            if isinstance(stored, (Const, Seq, Dict)) or (
                isinstance(stored, External) and _is_set_below(run, cls, name)
            ):
                # A subclass or an instance may well set another value.
                return UNKNOWN
            for node in base.node.body:
                if isinstance(node, ast.AnnAssign) and getattr(node.target, "id", "") == name:
                    return annotated(run, base.scope, node.annotation)
    return None


def _is_set_below(run: Run, cls: Class, name: str) -> bool:
    hierarchy, symbol = run.index.hierarchy, virtual.symbol_of(cls)
    return any(symbol in hierarchy.ancestors(owner) for owner in hierarchy.having(name))


def _initialised(run: Run, cls: Class, like: Instance) -> dict[str, Value]:
    """The fields that `__init__` sets, less what other methods or arguments might change."""
    frame = Frame(run, cls.scope)
    initialiser = objects.class_attribute(frame, cls, "__init__")
    if not isinstance(initialiser, Function):
        return {}
    written = initialiser.node.args
    args = [
        annotated(run, initialiser.scope, p.annotation)
        for p in (*written.posonlyargs, *written.args)
    ]
    kwargs = {p.arg: annotated(run, initialiser.scope, p.annotation) for p in written.kwonlyargs}
    blank = Instance(cls, {}, like.born)
    blank.fallback = lambda name: _declared(run, cls, name)
    with run.muted_evaluation(like.born, _INIT_BUDGET):
        calls.call(initialiser, Call(frame, initialiser.node, [blank, *args[1:]], kwargs))
    for part in blank.fields.values():
        if isinstance(part, Instance) and part.born >= like.born and part.fallback is None:
            _open_switches(run, part)
    return {name: _settled(value) for name, value in blank.fields.items()}


def _open_switches(run: Run, part: Instance) -> None:
    """Forget the flags of an object that its methods set, as `train` and `eval` do."""
    flags = [name for name, value in part.fields.items() if type(constant(value)) is bool]
    for base in part.cls.mro if flags and isinstance(part.cls, Class) else ():
        if isinstance(base, Class):
            run.project.consult([body_of(f"{base.node.name}.{ANY_METHOD}")])
            part.fields.update(dict.fromkeys(usage.reassigned(base.node).intersection(flags), BOOL))


def _settled(value: Value) -> Value:
    if isinstance(value, Const):
        return _SCALARS.get(type(value.value).__name__, UNKNOWN)
    if isinstance(value, Seq) and value.type != "tuple" and not value.items:
        return Seq(value.type, [], value.rest or UNKNOWN, value.born)
    return Dict({}, UNKNOWN, value.born) if isinstance(value, Dict) and not value.entries else value


def _stand_in(run: Run, scope: Scope, kind: Value, depth: int) -> Value:
    if depth > 4:
        return UNKNOWN
    if isinstance(kind, Const) and isinstance(kind.value, str):
        return _stand_in(run, scope, evaluate(run, scope, ast.Constant(kind.value)), depth + 1)
    origin, args = (kind.origin, kind.args) if isinstance(kind, Alias) else (kind, [])
    if isinstance(origin, Class):
        if origin.traits.members is not None:
            return INT if origin.traits.integral else synthetic_instance(run, origin)
        abstract = any(
            isinstance(b, External) and b.name in ("typing.Protocol", "typing.TypedDict")
            for b in origin.mro
        )
        return UNKNOWN if abstract else synthetic_instance(run, origin)
    if not isinstance(origin, External):
        return UNKNOWN
    package, name = origin.name.partition(".")[0], origin.name.rpartition(".")[2]
    if origin.name in _ARRAYS:
        return Array(False, guessed=True)
    if name in ("dtype", "DTypeLike") and package in ("jax", "jaxtyping", "numpy"):
        return DTYPE
    if package == "jaxtyping":
        return _jaxtyping(name, args)
    if origin.name in NODES or origin.name == "jax.Ref":
        instance = Instance(origin, {}, 0)
        instance.fallback = unseen_field
        return instance
    if package not in ("builtins", "typing", "collections", "jaxlint"):
        return UNKNOWN
    if name in _SCALARS:
        return _SCALARS[name]
    if name in ("type", "Type"):
        return CLASS
    if name == "Literal":
        return _widest(
            [_SCALARS.get(type(getattr(v, "value", None)).__name__, UNKNOWN) for v in args]
        )
    parts = [_stand_in(run, scope, arg, depth + 1) for arg in args if not is_none(arg)]
    if name in _WRAPPERS:
        return parts[0] if parts else UNKNOWN
    if name in ("Union", "Optional"):
        return _widest(parts)
    if name in _MAPPINGS:
        return Dict({}, parts[1] if len(parts) == 2 else UNKNOWN)
    if name in _SEQUENCES:
        fixed = (
            name.lower() == "tuple"
            and len(args) > 1
            and not any(isinstance(a, Const) for a in args)
        )
        rest = parts[0] if parts else UNKNOWN
        sequence = Seq("tuple", parts) if fixed else Seq(_SEQUENCES[name], [], rest)
        sequence.guessed = True
        return sequence
    return UNKNOWN


def _widest(options: list[Value]) -> Value:
    """One stand-in for a union: an array if it admits one and otherwise only numbers."""
    arrays = [option for option in options if isinstance(option, Array)]
    if arrays and all(isinstance(o, Array) or o in (BOOL, INT, FLOAT) for o in options):
        return join_all(arrays)
    merged = join_all(options)
    return UNKNOWN if isinstance(merged, Union) else merged


def _jaxtyping(name: str, args: list[Value]) -> Value:
    if name in ("PyTree", "PyTreeDef", "AbstractArray") or (
        args and isinstance(args[0], External) and args[0].name.startswith("numpy")
    ):
        return UNKNOWN
    dtype = (
        "bool"
        if name == "Bool"
        else "int"
        if "Int" in name
        else "float"
        if "Float" in name
        else None
    )
    return Array(False, dtype, guessed=True)
