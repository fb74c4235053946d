"""Propose values for a function's parameters, from their annotations, names and uses."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax

from .specs import SIZE, Spec

FLOATS: Spec = ["array", "float32", None]
INTEGERS: Spec = ["array", "int32", None]
_SHAPED = re.compile(
    r"\b(Float|Int|UInt|Bool|Complex|Num|Real|Shaped|Inexact|Integer|BFloat|Key)(\d*)"
    r"\[[^,\]]+,\s*['\"]([^'\"]*)['\"]\s*\]"
)
_DTYPES = {"Int": "int", "Integer": "int", "UInt": "uint", "Complex": "complex", "BFloat": "bfloat"}
_BY_NAME: list[tuple[str, Spec]] = [
    (r"(.*_)?(key|rng|prng)s?(_.*)?", ["key"]),
    (r"(.*_)?(fn|fun|func|function|activation|model|net)", ["function"]),
    (r"dtype", ["dtype"]),
    (r"axis|dim", ["value", 0]),
    (r"(.*_)?(shape|sizes|dims)", ["tuple", [["value", 2], ["value", 2]]]),
    (r"(.*_)?(mask|done|valid)s?", ["array", "bool", None]),
    (r"(.*_)?(idx|indices|ids|labels|tokens|actions|segments)", INTEGERS),
    (
        r"[nki]|(n|num)_.*|(.*_)?(size|steps?|count|length|index|depth|order|seed|iters)",
        ["value", 2],
    ),
    (r"(is|use|has|with)_.*|train|training|deterministic|flag", ["value", True]),
    (r"lr|dt|eps|epsilon|alpha|beta|gamma|tol|(.*_)?(rate|temperature|threshold)", ["value", 0.5]),
]
_SCALARS: dict[str, list[Spec]] = {
    "bool": [["value", True], ["value", False]],
    "int": [["value", 2], ["value", 0], ["value", SIZE]],
    "float": [["value", 0.5]],
}


class Options(NamedTuple):
    """Values to try for one parameter, the likeliest first."""

    specs: list[Spec]
    # The annotation says what the parameter is, so another kind of value cannot be meant.
    declared: bool
    # The annotation fixes shapes and values too, so every one of `specs` must work.
    exact: bool = False


def options(
    parameter: inspect.Parameter, body: ast.AST | None, namespace: dict[str, Any], static: bool
) -> Options:
    annotated = _from_annotation(parameter.annotation, namespace, 0)
    if annotated:
        return annotated
    uses = _Uses(body)
    first = uses.spec(parameter.name, parameter.name, 0)
    strings = [["value", text] for text in uses.strings(parameter.name)]
    if static:
        hashable = [] if first[0] in ("array", "key", "dict", "list") else [first]
        pair = ["tuple", [["value", 1], ["value", 0]]]
        rest = [*_SCALARS["int"], *_SCALARS["bool"], *_SCALARS["float"], pair, ["function"]]
        return Options(strings + hashable + rest, False)
    others = [FLOATS, ["value", 0.5], INTEGERS, ["value", 2], ["array", "float32", [SIZE]]]
    others.append(["array", "float32", [SIZE, SIZE]])
    return Options([first, *[spec for spec in others + strings if spec != first]], False)


def _from_annotation(annotation: Any, namespace: dict[str, Any], depth: int) -> Options | None:
    if annotation is inspect.Parameter.empty or depth > 3:
        return None
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, namespace)
        except Exception:
            return _from_text(annotation)
    arguments: Any = getattr(annotation, "__args__", ())
    text = repr(annotation)
    if hasattr(annotation, "__metadata__"):
        return _from_annotation(arguments[0], namespace, depth + 1)
    if text.startswith("typing.Literal"):
        plain = [["value", x] for x in arguments if isinstance(x, (str, int, float))]
        return Options(plain, True, True) if plain else None
    origin = getattr(annotation, "__origin__", None)
    if origin in (tuple, list) and arguments:
        kinds = [arguments[0]] * 2 if origin is list or arguments[-1] is ... else arguments
        parts = [_from_annotation(kind, namespace, depth + 1) for kind in kinds]
        specs = [part.specs[0] if part else FLOATS for part in parts]
        return Options([[origin.__name__, specs]], all(part and part.declared for part in parts))
    if origin is dict:
        return None
    if isinstance(annotation, type) and annotation in [namespace.get(annotation.__name__)]:
        built = None if _SHAPED.search(text) else instance(annotation, namespace, depth)
        if built:
            return Options([built], False)
    return _from_text(annotation.__name__ if type(annotation) is type else text)


def _from_text(text: str) -> Options | None:
    if "Key[" in text or "PRNGKey" in text:
        return Options([["key"]], True, True)
    shaped = _SHAPED.search(text)
    if shaped:
        kind, bits, dimensions = shaped.groups()
        family = _DTYPES.get(kind, "float")
        dtype = (
            "bool" if kind == "Bool" else family + (bits or ("64" if kind == "Complex" else "32"))
        )
        exact = all(map(str.isdigit, dimensions.split()))
        return Options(
            [["array", dtype, [_size(name) for name in dimensions.split()]]], True, exact
        )
    bare = re.sub(r"^(\w+\.)*(Static|Optional)\[(.*)\]$|\s*\|\s*None$", r"\3", text)
    return Options(_SCALARS[bare], True, bare == "bool") if bare in _SCALARS else None


def _size(dimension: str) -> int:
    """Every named dimension has one size, so that names which must agree do."""
    expression = re.sub(
        r"[A-Za-z_]\w*|\.\.\.", str(SIZE), dimension.rpartition("=")[2].lstrip("*#?")
    )
    if not re.fullmatch(r"\d+([-+*]\d+)*", expression):
        return SIZE
    return max(int(eval(expression)), 1)


def instance(kind: type, namespace: dict[str, Any], depth: int = 0) -> Spec | None:
    """How to build one of the module's own classes."""
    if kind.__module__.split(".")[0] in ("builtins", "jax", "jaxlib", "numpy", "jaxtyping"):
        return None
    if hasattr(kind, "__members__"):
        return ["member", kind.__name__, next(iter(kind.__members__))]
    try:
        parameters = inspect.signature(kind).parameters.values()
    except (TypeError, ValueError):
        return None
    arguments = {}
    for parameter in filter(is_required, parameters):
        known = _from_annotation(parameter.annotation, namespace, depth + 1)
        arguments[parameter.name] = known.specs[0] if known else _by_name(parameter.name)
    return ["instance", kind.__name__, arguments]


def is_required(parameter: inspect.Parameter) -> bool:
    variadic = (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and parameter.kind not in variadic


def _by_name(name: str) -> Spec:
    return next((spec for pattern, spec in _BY_NAME if re.fullmatch(pattern, name)), FLOATS)


class _Uses:
    """What a function's body does with a value, which is named by its source text."""

    def __init__(self, body: ast.AST | None) -> None:
        self.nodes = list(ast.walk(body)) if body else []

    def strings(self, text: str) -> list[str]:
        return [
            part.value
            for node in self.nodes
            if isinstance(node, ast.Compare) and ast.unparse(node.left) == text
            for part in ast.walk(node.comparators[0])
            if isinstance(part, ast.Constant) and isinstance(part.value, str)
        ]

    def spec(self, text: str, name: str, depth: int) -> Spec:
        if depth > 3:
            return FLOATS
        keys, attributes = {}, {}
        for node in self.nodes:
            if isinstance(node, ast.Subscript) and ast.unparse(node.value) == text:
                if isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str):
                    keys[node.slice.value] = ast.unparse(node)
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == text:
                if not hasattr(jax.Array, node.attr) and not hasattr(dict, node.attr):
                    attributes[node.attr] = ast.unparse(node)
            elif isinstance(node, ast.Call) and ast.unparse(node.func) == text:
                return ["function"]
            elif isinstance(node, ast.Call) and node.args:
                module, _, method = ast.unparse(node.func).partition(".")
                spellings = {text: "", f"{{'params': {text}}}": "params"}
                if method == "apply" and ast.unparse(node.args[0]) in spellings:
                    return ["init", module, spellings[ast.unparse(node.args[0])], FLOATS]
        attributes = {a: use for a, use in attributes.items() if a[0] != "_" and a != "replace"}
        for kind, fields in (("dict", keys), ("record", attributes)):
            if fields:
                return [kind, {key: self.spec(use, key, depth + 1) for key, use in fields.items()}]
        return next(self._unpacked(text, depth), _by_name(name))

    def _unpacked(self, text: str, depth: int) -> Iterator[Spec]:
        for node in self.nodes:
            if isinstance(node, ast.Assign) and ast.unparse(node.value) == text:
                if isinstance(node.targets[0], (ast.Tuple, ast.List)):
                    yield self._of_target(node.targets[0], depth)
            elif isinstance(node, (ast.For, ast.comprehension)):
                whole = node.iter
                if isinstance(whole, ast.Subscript) and isinstance(whole.slice, ast.Slice):
                    whole = whole.value
                if ast.unparse(whole) == text:
                    yield ["list", [self._of_target(node.target, depth)] * 2]

    def _of_target(self, target: ast.expr, depth: int) -> Spec:
        if isinstance(target, (ast.Tuple, ast.List)):
            return ["tuple", [self._of_target(part, depth) for part in target.elts]]
        return self.spec(ast.unparse(target), ast.unparse(target), depth + 1)
