"""Escape analysis: whether an object is only ever read, under every name that it gets."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from jaxlint.fixes.facts import callers, hazards, kinds
from jaxlint.fixes.facts.aliasing import VIEWS, may_share
from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.plan.walks import closure
from jaxlint.fixes.source import scopes, syntax
from jaxlint.models import tables
from jaxlint.values import (
    Array,
    Class,
    Dict,
    External,
    Function,
    Instance,
    Partial,
    Seq,
    Unknown,
    Value,
    Wrap,
)

CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
# Classes whose instances refuse assignment.
FROZEN = ("flax.linen.", "flax.struct.", "optax.", "equinox.", "enum.", "typing.NamedTuple")
# These change no argument. The second kind may return it, or its items.
READERS = (
    *("jax.", "numpy.", "scipy.", "math.", "optax.", "flax.linen.", "equinox.", "logging."),
    *("json.dump", "copy.deepcopy", "dataclasses.asdict"),
)
READING_BUILTINS = syntax.words(
    "abs all any bool float format hasattr hash int isinstance len print range repr round str sum "
    "super type"
)
PASSERS = {
    *("functools.partial", "copy.copy", "dataclasses.replace"),
    *(
        f"builtins.{name}"
        for name in syntax.words(
            "dict enumerate frozenset getattr iter list max min reversed set sorted tuple zip"
        )
    ),
}
READING_METHODS = syntax.words("count index format join tolist tobytes _asdict")
PASSING_METHODS = VIEWS | syntax.words("copy get items keys values _replace")
# JAX's arrays have these too, but NumPy's work in place.
IN_PLACE = ("sort", "fill", "put", "partition", "resize")
_READS = (
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.FormattedValue, ast.Slice),
    *(ast.Expr, ast.If, ast.While, ast.Assert, ast.Match),
)
_CARRIERS = (
    *(ast.Tuple, ast.List, ast.Set, ast.Dict, ast.IfExp, ast.BoolOp, ast.Starred),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)


def may_change(value: Value) -> bool:
    """Whether a value can be changed in place. Of a frozen object, a known field may."""
    return any(map(_is_mutable, closure([value], _known_parts)))


def _known_parts(value: Value) -> list[Value]:
    if isinstance(value, Instance):
        fields = value.fields.values() if isinstance(value.cls, Class) else ()
        return [o for field in fields for o in kinds.options(field) if not isinstance(o, Unknown)]
    parts = [*value.args, *value.kwargs.values()] if isinstance(value, Partial) else []
    parts += value.members if isinstance(value, Seq) else []
    return [one for part in parts for one in kinds.options(part)]


def _is_mutable(value: Value) -> bool:
    if isinstance(value, Seq):
        return value.type not in ("tuple", "frozenset", "range")
    if isinstance(value, Instance):
        bases = value.cls.mro if isinstance(value.cls, Class) else [value.cls]
        return not any(isinstance(b, External) and b.name.startswith(FROZEN) for b in bases)
    if isinstance(value, Array):
        return value.numpy and (value.shape != () or value.constructed)
    return isinstance(value, Unknown | Dict)


def is_construction(plan: Plan, store: ast.AST) -> bool:
    """Whether this sets a field of `self` while the object is being built, and at no other time."""
    function = scopes.function_of(store)
    name = getattr(function, "name", "")
    if function is None or name not in (*CONSTRUCTORS, "setup"):
        return False
    receiver = getattr(getattr(store, "value", None), "id", None)
    if [receiver] != [parameter.arg for parameter in syntax.parameters(function)[:1]]:
        return False
    # Flax calls `setup` itself. A call in the project may come at any time.
    calls = (node for node in callers.mentions(plan, name) if isinstance(node, ast.Attribute))
    return all(getattr(scopes.function_of(call), "name", "") in CONSTRUCTORS for call in calls)


def aliases(plan: Plan, values: Iterable[Value]) -> list[ast.AST]:
    """The names, fields and items that the analysis saw hold these very objects, or their parts."""
    size, index = plan.evidence.memo.get("aliases", (0, {}))
    if size != len(plan.facts.values):
        index = {}
        for node, seen in plan.facts.values.items():
            for value in seen if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) else ():
                if isinstance(value, Seq | Dict | Instance | Array):
                    index.setdefault(value, {})[node] = None
        plan.evidence.memo["aliases"] = len(plan.facts.values), index
    # Fields are followed where they are read.
    parts = (part for value in values for part in kinds.contents(value, Seq, Dict, Partial))
    objects = [part for part in dict.fromkeys(parts) if may_change(part)]
    holders = dict.fromkeys(node for one in objects for node in index.get(one, ()))
    plan.budget.spend(len(holders))
    return [node for node in holders if _is_indexed(plan, node)]


def _is_indexed(plan: Plan, node: ast.AST) -> bool:
    """Make a node's module ready for the functions of `syntax`, going by a name in the node."""
    names = (inner for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return any(name in callers.mentions(plan, name.id) for name in names)


def change(plan: Plan, holders: Iterable[ast.AST]) -> ast.AST | None:
    """A place that may change what these expressions or bindings hold, or that hides it."""
    pending, done = list(holders), set()
    while pending:
        node = pending.pop()
        if node in done:
            continue
        done.add(node)
        is_read = isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", 0), ast.Store)
        seen = kinds.values(plan, node) if is_read else []
        if seen and not any(map(may_change, seen)):
            continue
        onward = _used(plan, node) if is_read else _bound(plan, node)
        if onward is None:
            return node
        pending += onward
    return None


def _bound(plan: Plan, target: ast.AST) -> list[ast.AST] | None:
    """The expressions that read what is stored in a target."""
    if isinstance(syntax.parent(target), ast.AugAssign):
        return None
    if isinstance(target, ast.Tuple | ast.List):
        return list(target.elts)
    if isinstance(target, ast.Starred):
        return [target.value]
    while isinstance(target, ast.Subscript):
        target = target.value
    if isinstance(target, ast.arg):
        return list(scopes.reads(target.arg, target))
    if isinstance(target, ast.Name):
        return list(callers.references(plan, target, target.id, None))
    if isinstance(target, ast.Attribute):
        return list(callers.references(plan, target, target.attr, None))
    return None


def _used(plan: Plan, node: ast.AST) -> list[ast.AST] | None:
    """Where a use takes the object or a part of it; None if it may change it."""
    above = syntax.consumer(node)
    if isinstance(above, ast.Subscript):
        if above.value is not node:
            return []
        return [above] if isinstance(above.ctx, ast.Load) else None
    if isinstance(above, ast.Attribute):
        return _attribute(plan, node, above)
    if isinstance(above, ast.Call):
        return _receivers(plan, above) if above.func is node else _argument(plan, node, above)
    if isinstance(above, ast.Assign):
        return list(above.targets)
    if isinstance(above, ast.AnnAssign | ast.For | ast.comprehension):
        return [above.target]
    if isinstance(above, ast.Return | ast.Lambda):
        function = scopes.function_of(node)
        return None if function is None else _results(plan, function)
    if isinstance(above, ast.arguments):
        owner = syntax.parent(above)
        assert isinstance(owner, syntax.Callable)
        return [p for p in syntax.parameters(owner) if syntax.default(p) is node]
    if isinstance(above, ast.BinOp | ast.AugAssign):
        # An operator on a list or a dict, unlike one on an array, keeps the items.
        sides = [side for side in ast.iter_child_nodes(above) if isinstance(side, ast.expr)]
        held = (value for side in sides for value in kinds.values(plan, side))
        if any(isinstance(one, (Seq, Dict, ast.List, ast.Dict)) for one in (*held, *sides)):
            return [above if isinstance(above, ast.BinOp) else above.target]
    if isinstance(above, _CARRIERS):
        return [above]
    return [] if isinstance(above, (*_READS, ast.AugAssign)) else None


def _results(plan: Plan, function: syntax.Callable) -> list[ast.AST] | None:
    uses = callers.uses(plan, function)
    if any(ast.unparse(node).endswith("property") for node in callers.decorators(function)):
        return list(uses.others[len(callers.decorators(function)) :])
    return None if uses.others else list(uses.calls)


def _attribute(plan: Plan, node: ast.AST, above: ast.Attribute) -> list[ast.AST] | None:
    name, method = above.attr, syntax.method_call(node)
    if not isinstance(above.ctx, ast.Load):
        return [] if is_construction(plan, above) else None
    if name in ("__dict__", "__setattr__", "__setitem__"):
        return None
    seen = kinds.values(plan, node)
    is_object = bool(seen) and all(
        isinstance(v, Instance) and isinstance(v.cls, Class) for v in seen
    )
    if is_object or (not seen and getattr(node, "id", "") == "self"):
        # A field that the analysis does not know is checked by its name, where it is read.
        fields = (one for one in kinds.values(plan, above) if not isinstance(one, Unknown))
        is_followed = method is None and any(map(may_change, fields))
        return [*_methods(plan, name), *[above] * is_followed]
    if method is None:
        return [] if name in kinds.METADATA else [above]
    if name in PASSING_METHODS or may_share(plan, method[1]):
        return [method[1]]
    reads = tables.jax_function(f"jax.Array.{name}") and not syntax.keyword(method[1], "out")
    return [] if name in READING_METHODS or (reads and name not in IN_PLACE) else None


def _methods(plan: Plan, name: str) -> list[ast.AST]:
    """The `self` of every method of that name."""
    found = (node for node in callers.mentions(plan, name) if isinstance(node, syntax.Callable))
    methods = (node for node in found if isinstance(syntax.parent(node), ast.ClassDef))
    return [parameter for method in methods for parameter in syntax.parameters(method)[:1]]


def _receivers(plan: Plan, call: ast.Call) -> list[ast.AST] | None:
    entered = plan.facts.callees.get(call, ())
    for function in entered:
        plan.node(function.site)
    found: list[ast.AST] = [p for f in entered for p in syntax.parameters(f.node)[:1]]
    return found or None


def _argument(plan: Plan, node: ast.AST, call: ast.Call) -> list[ast.AST] | None:
    name, holder = kinds.callee(plan, call), syntax.parent(node)
    if name.startswith(("jax.tree", "numpy.apply_")):
        # It hands the parts to a function, and may return them.
        functions = [v for a in call.args for v in kinds.values(plan, a) if isinstance(v, Function)]
        handed = [
            p for one in functions for p in ast.walk(plan.node(one.site)) if isinstance(p, ast.arg)
        ]
        return [call, *handed] if call in plan.facts.values else None
    if name in PASSERS or (name.startswith("numpy.") and name.rpartition(".")[2] in VIEWS):
        return [call]
    if name.startswith(("numpy.", "scipy.")):
        for_effect = isinstance(syntax.parent(call), ast.Expr) and ".save" not in name
        twin = tables.twin(name, plan.evidence.jax_version)
        position = next((i for i, argument in enumerate(call.args) if argument is node), 0)
        # Beyond the operands, `out` may be passed by position.
        is_out = getattr(holder, "arg", "") == "out" or position >= (
            len(twin.operands) if twin else 2
        )
        overwrites = any((k.arg or "").startswith(("overwrite", "op_flags")) for k in call.keywords)
        overwrites |= name == "numpy.nan_to_num" and may_share(plan, call)
        if for_effect or is_out or overwrites:
            return None
        return [call] if may_share(plan, call) else []
    if name.startswith(READERS) or name.removeprefix("builtins.") in READING_BUILTINS:
        return []
    if hazards.is_update(call):
        return []
    found: list[ast.AST] = []
    for function in plan.facts.callees.get(call, ()):
        plan.node(function.site)
        pairs = callers.pairing(plan, call, function.node) or {}
        written = function.node.args
        every = [*syntax.parameters(function.node), *filter(None, [written.vararg, written.kwarg])]
        found += [parameter for parameter, given in pairs.items() if given is node] or every
    callees = kinds.values(plan, call.func)
    if found or (callees and all(isinstance(callee, Wrap) for callee in callees)):
        return found
    if callees and all(isinstance(callee, Class) for callee in callees):
        # A record keeps it in a field.
        fields = (
            field for made in kinds.values(plan, call) for field in getattr(made, "fields", ())
        )
        nodes = (one for field in fields for one in callers.mentions(plan, field))
        return [one for one in nodes if isinstance(one, ast.Attribute)]
    return None
