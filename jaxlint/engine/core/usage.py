"""What the way in which a function uses a variable tells about a value of unknown type."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import wraps
from itertools import takewhile

from jaxlint.project.nodes import Def, last_name, per_node
from jaxlint.values import Function, FunctionNode

_CONTAINER_METHODS = frozenset({"items", "keys", "values", "get", "pop", "append", "update"})
_TAKE_SEQUENCES = frozenset(
    {"sum", "len", "zip", "enumerate", "list", "tuple", "dict", "reversed", "sorted", "reduce"}
    | {"stack", "concatenate", "hstack", "vstack", "leaves", "tree_leaves", "map", "tree_map"}
)
_TAKE_SIZES = frozenset({"range", "arange", "zeros", "ones", "empty", "eye", "identity", "reshape"})
_SIZE_KEYWORDS = frozenset({"axis", "axes", "shape", "size", "num", "length", "dtype", "mode"})
_MODE_KEYWORDS = frozenset({"mode", "method", "precision", "side", "indexing", "UPLO"})
_STRING_METHODS = frozenset({"upper", "startswith", "endswith", "strip", "casefold"})
_ARRAY_ATTRIBUTES = frozenset({"shape", "ndim", "dtype", "T", "at", "reshape", "astype", "sum"})
BUILDERS = ("__init__", "__post_init__")
Question = Callable[[Function, str], bool]


@per_node
def _answers(node: ast.AST) -> dict[tuple[Question, str], bool]:
    return {}


def _once(question: Question) -> Question:
    @wraps(question)
    def ask(function: Function, name: str) -> bool:
        answers = _answers(function.code)
        if (question, name) not in answers:
            answers[question, name] = question(function, name)
        return answers[question, name]

    return ask


@_once
def unpacks(function: Function, name: str) -> bool:
    """Whether a function treats a parameter as a container."""
    for node in ast.walk(function.node):
        if isinstance(node, ast.Subscript) and getattr(node.value, "id", "") == name:
            is_key = isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
            # An array with several items has no truth, even outside a trace.
            if is_key or _is_tested(function, name):
                return True
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == name:
            if node.attr in _CONTAINER_METHODS:
                return True
        elif (
            isinstance(node, (ast.For, ast.comprehension)) and getattr(node.iter, "id", "") == name
        ):
            return True
        elif isinstance(node, ast.Starred):
            if getattr(node.value, "id", "") == name:
                return True
        elif isinstance(node, ast.Call) and last_name(node.func) in _TAKE_SEQUENCES:
            is_builtin = isinstance(node.func, ast.Name) or last_name(node.func) != "sum"
            if is_builtin and any(getattr(argument, "id", "") == name for argument in node.args):
                return True
    return False


@_once
def is_mapping(function: Function, name: str) -> bool:
    """Whether a function asks a parameter for its keys, or replaces an empty one by `{}`."""
    defaults = (node.values for node in ast.walk(function.node) if isinstance(node, ast.BoolOp))
    return not attributes(function, name).isdisjoint(("keys", "items")) or any(
        getattr(first, "id", "") == name and isinstance(last, ast.Dict)
        for first, *_, last in defaults
    )


def _is_tested(function: Function, name: str) -> bool:
    tests = (getattr(node, "test", None) for node in ast.walk(function.node))
    return any(getattr(getattr(test, "operand", test), "id", "") == name for test in tests)


def attributes(function: Function, name: str) -> set[str]:
    """The attributes of a variable that a function mentions."""
    return _attributes(function.code).get(name, set())


@per_node
def _attributes(function: ast.AST) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            found.setdefault(node.value.id, set()).add(node.attr)
    return found


@per_node
def methods_called(scope: ast.AST) -> dict[str, set[str]]:
    """By receiver, as in `solver` or `self.solver`, the methods that some code calls on it.

    A receiver whose type the code tests may be one of several things, and is left out.
    """
    found: dict[str, set[str]] = {}
    tested: set[str] = set()
    for node in ast.walk(scope):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            found.setdefault(plain_name(node.func.value), set()).add(node.func.attr)
        elif isinstance(node, ast.Call) and last_name(node.func) in ("isinstance", "hasattr"):
            tested.update(map(plain_name, node.args[:1]))
    return {name: methods for name, methods in found.items() if name and name not in tested}


@per_node
def reassigned(cls: ast.ClassDef) -> set[str]:
    """The attributes that a class's methods assign to, other than those that build an object."""
    methods = (one for one in cls.body if isinstance(one, Def) and one.name not in BUILDERS)
    return {
        node.attr
        for method in methods
        for node in ast.walk(method)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }


def plain_name(node: ast.AST) -> str:
    """The text of `a` or of `a.b`; "" for any other expression."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return f"{node.value.id}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


@_once
def is_operand(function: Function, name: str) -> bool:
    """Whether a function computes with a variable."""
    for node in ast.walk(function.node):
        if isinstance(node, (ast.BinOp, ast.Compare)) and any(
            getattr(part, "id", "") == name for part in ast.iter_child_nodes(node)
        ):
            return isinstance(node, ast.BinOp) or not isinstance(node.ops[0], (ast.Is, ast.IsNot))
    return False


@_once
def dereferences(function: Function, name: str) -> bool:
    """Whether a function reads or writes `name[...]`, which only a reference has a use for."""
    return any(
        isinstance(node, ast.Subscript)
        and getattr(node.value, "id", "") == name
        and getattr(node.slice, "value", None) is Ellipsis
        for node in ast.walk(function.node)
    )


def is_setting(function: Function, name: str) -> bool:
    """Whether a function calls a parameter, or takes it for a word. No array would do for it."""
    return is_called(function, name) or is_word(function, name)


@_once
def is_called(function: Function, name: str) -> bool:
    callees = (getattr(node, "func", None) for node in ast.walk(function.node))
    return any(getattr(c, "id", "") == name for c in callees) and not _is_rebound(function, name)


@_once
def is_word(function: Function, name: str) -> bool:
    """Whether a parameter is compared with strings, used as one, or handed on as a mode."""
    if not _STRING_METHODS.isdisjoint(attributes(function, name)):
        return not _is_rebound(function, name)
    for node in ast.walk(function.node):
        if isinstance(node, ast.Match) and getattr(node.subject, "id", "") == name:
            first = getattr(node.cases[0].pattern, "value", None)
            if isinstance(getattr(first, "value", None), str):
                return not _is_rebound(function, name)
        if isinstance(node, ast.Compare) and getattr(node.left, "id", "") == name:
            words = getattr(node.comparators[0], "elts", node.comparators[:1])
            if words and all(isinstance(getattr(word, "value", None), str) for word in words):
                return not _is_rebound(function, name)
        is_mode = isinstance(node, ast.keyword) and node.arg in _MODE_KEYWORDS
        if is_mode and getattr(getattr(node, "value", None), "id", "") == name:
            return not _is_rebound(function, name)
    return False


@_once
def is_dtype(function: Function, name: str) -> bool:
    """Whether a parameter is handed on as a dtype."""
    for node in ast.walk(function.node):
        is_cast = isinstance(node, ast.Call) and last_name(node.func) == "astype"
        given = getattr(node, "args", [])[-1:] if is_cast else []
        given += [node.value] if isinstance(node, ast.keyword) and node.arg == "dtype" else []
        if any(getattr(one, "id", "") == name for one in given):
            return not _is_rebound(function, name)
    return False


@_once
def is_type_tested(function: Function, name: str) -> bool:
    """Whether a function asks what a parameter is, so that it takes more than one sort."""
    return any(
        isinstance(node, ast.Call)
        and last_name(node.func) in ("isinstance", "callable")
        and any(getattr(first, "id", "") == name for first in node.args[:1])
        for node in ast.walk(function.node)
    )


def handed_on(function: Function, name: str) -> list[tuple[str, int | str]]:
    """Each function from outside that gets a parameter as it came, with its position or keyword."""
    return _handed_on(function.code).get(name, [])


@per_node
def _handed_on(function: FunctionNode) -> dict[str, list[tuple[str, int | str]]]:
    found: dict[str, list[tuple[str, int | str]]] = {}
    rebound = _rebound(function)
    for node in ast.walk(function):
        callee = plain_name(node.func) if isinstance(node, ast.Call) else ""
        is_local = callee.partition(".")[0] in (*rebound, *_names(function.args))
        if isinstance(node, ast.Call) and callee and not is_local:
            placed = takewhile(lambda one: not isinstance(one, ast.Starred), node.args)
            given: list[tuple[int | str, ast.expr]] = [*enumerate(placed)]
            for place, value in [*given, *((k.arg, k.value) for k in node.keywords if k.arg)]:
                if isinstance(value, ast.Name) and value.id not in rebound:
                    found.setdefault(value.id, []).append((callee, place))
    return found


def is_array(function: Function, name: str) -> bool:
    """Whether a function uses a parameter as nothing but an array would be used."""
    if is_setting(function, name) or unpacks(function, name):
        return False
    if not _ARRAY_ATTRIBUTES.isdisjoint(attributes(function, name)):
        return True
    return not attributes(function, name) and not is_size(function, name)


@_once
def is_size(function: Function, name: str) -> bool:
    """Whether a parameter is a length, an axis or a switch, going by where it stands."""
    for node in ast.walk(function.node):
        places: list[ast.AST | None] = []
        if isinstance(node, ast.Call):
            places += _sizes_given(function, node)
            places += (keyword.value for keyword in node.keywords if keyword.arg in _SIZE_KEYWORDS)
        elif isinstance(node, ast.Slice):
            places += node.lower, node.upper, node.step
        elif isinstance(node, (ast.If, ast.IfExp)):
            places.append(getattr(node.test, "operand", node.test))
        for place in places:
            parts = (
                ast.walk(place) if isinstance(place, (ast.BinOp, ast.Tuple, ast.List)) else [place]
            )
            if any(getattr(part, "id", "") == name for part in parts):
                return True
    return False


def _sizes_given(function: Function, call: ast.Call) -> list[ast.expr]:
    word = last_name(call.func)
    if word != "reshape":
        return call.args if word in _TAKE_SIZES else []
    # A module's `reshape` takes the array first.
    owner = getattr(call.func, "value", None)
    is_local = isinstance(owner, ast.Name) and (
        owner.id in _names(function.node.args) or _is_rebound(function, owner.id)
    )
    is_function = owner is None or (isinstance(owner, ast.Name) and not is_local)
    return call.args[is_function:]


def _is_rebound(function: Function, name: str) -> bool:
    return name in _rebound(function.node)


@per_node
def _rebound(function: FunctionNode) -> set[str]:
    """The names that a function's body binds, in itself or in a function within it."""
    names: set[str] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.arguments) and node is not function.args:
            names.update(_names(node))
        elif isinstance(node, Def) and node is not function:
            names.add(node.name)
    return names


def _names(arguments: ast.arguments) -> list[str]:
    return [one.arg for one in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]
