"""Tells a walk what the project's names mean, and follows its calls."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from functools import partial

from jaxlint.dataflow.catalogue import Catalogue, Code, is_dotted
from jaxlint.dataflow.keys import library
from jaxlint.dataflow.keys.summaries import Replay, Seeds, Summary, bind, parameters, seeds_in
from jaxlint.dataflow.keys.terms import (
    Altered,
    Applied,
    Argument,
    Closure,
    Constant,
    Input,
    Mapped,
    Named,
    Pack,
    Scope,
    Step,
    Term,
)
from jaxlint.dataflow.keys.walk import Invocation, Walk
from jaxlint.project.index.imports import Symbol
from jaxlint.project.index.summary import dotted
from jaxlint.project.nodes import last_name
from jaxlint.values import Site

_MAX_CLOSURES = 6
# A function's summary, given where its caller knows of keys; None if it is not followed.
Summarise = Callable[[Code, Seeds, Site], Summary | None]


class Method(Term):
    """A method that has been read from an object of known class."""

    __slots__ = ("codes", "receiver")

    def __init__(self, receiver: Term, codes: list[Code]) -> None:
        super().__init__(receiver.made_of)
        self.receiver, self.codes = receiver, codes


class Program:
    """The `World` of one walk."""

    def __init__(self, catalogue: Catalogue, code: Code, summarise: Summarise) -> None:
        self._catalogue, self._code, self._summarise = catalogue, code, summarise
        self._path = code.symbol.path
        self.receiver: Term | None = None
        # The arguments of the calls that were not followed.
        self.skipped: list[dict[str, Argument]] = []

    def parameter(self, written: ast.arg) -> Input:
        term = Input(written.arg)
        self._annotate(term, self._path, written.annotation)
        return term

    def variable(self, walk: Walk, name: str) -> Term:
        found = self._catalogue.resolve(self._path, name)
        if found is None:
            is_builtin = hasattr(builtins, name)
            is_module = name in self._catalogue.graph.summary(self._path).aliases
            if is_builtin or is_module:
                return Named(self._path, name) if is_module else Named("", f"builtins.{name}")
            return Input(name, self._path)
        definition = self._catalogue.definition(found[0]) if found[0].path else None
        if definition is None or definition.kind != "variable":
            return Named(self._path, name)
        value = self._catalogue.assigned(found[0])
        if isinstance(value, ast.Call) and last_name(value.func).lower() == "namedtuple":
            return Named(self._path, name)
        if value is not None and found[0].path == self._path and self._is_a_function(value):
            scope, walk.scope = walk.scope, walk.module
            term = walk.eval(value)
            walk.scope = scope
            return term
        term = Input(name, self._path)
        term.is_key = self._is_made_a_key(found[0])
        return term

    def attribute(self, walk: Walk, owner: Term, name: str) -> Term:
        if isinstance(owner, Named):
            return Named(owner.path, f"{owner.name}.{name}")
        if owner.cls is not None and (codes := self._catalogue.methods(owner.cls, name)):
            method = Method(owner, codes)
            is_property = codes[0].is_under("property", "cached_property")
            return (
                self.call(walk, method, Invocation(walk.scope.node, [])) if is_property else method
            )
        if any(map(self._is_a_property(name), self._catalogue.hierarchy.defining(name)[:8])):
            # It may give a new key each time.
            return Term(owner.made_of)
        is_new = name not in owner.parts
        if owner.cls and self._is_deterministic(self._catalogue.member(owner.cls, name)):
            return _Deterministic(owner.made_of)
        term = walk.path.read(owner, [name])
        member = owner.cls and is_new and self._catalogue.member(owner.cls, name)
        if member and term.parent is owner:
            self._describe_field(term, member)
        return term

    def call(self, walk: Walk, callee: Term, call: Invocation) -> Term:
        if isinstance(callee, Named):
            return self._call_named(walk, callee, call)
        if isinstance(callee, Method):
            call.is_virtual = len(callee.codes) > 1
            arms = [
                partial(self._call_method, walk, c, callee.receiver, call) for c in callee.codes
            ]
            return arms[0]() if len(arms) == 1 else walk.choose(call.node, arms)
        if isinstance(callee, Closure):
            return self._call_closure(walk, callee, call)
        if isinstance(callee, Applied):
            whole = call.with_args([*callee.args, *call.args], callee.kwargs | call.kwargs)
            return self.call(walk, callee.function, whole)
        if isinstance(callee, Mapped):
            return library.call_mapped(walk, callee, call)
        if isinstance(callee, Altered):
            return Term(self.call(walk, callee.function, call).made_of)
        if callee.cls is not None and (codes := self._catalogue.methods(callee.cls, "__call__")):
            return self.call(walk, Method(callee, codes), call)
        if isinstance(callee, _Deterministic):
            return walk.ledger.mixed(call.made_of)
        if call.receiver is not None:
            method = last_name(getattr(call.node, "func", None))
            return library.call_method(walk, call.receiver, method, call)
        return library.call_unseen(walk, call)

    def _call_named(self, walk: Walk, callee: Named, call: Invocation) -> Term:
        if callee.name == "builtins.super":
            return self._super()
        found = self._catalogue.resolve(callee.path, callee.name) if callee.path else None
        if not callee.path or (found and not found[0].path):
            return library.call_outside(walk, found[0].name if found else callee.name, call)
        if found is None:
            return library.call_unseen(walk, call)
        symbol, rest = found
        if self._catalogue.is_class(symbol):
            return self._call_class(walk, symbol, rest, call)
        if code := None if rest else self._catalogue.code(symbol):
            return self._call_code(walk, code, call)
        maker = self._catalogue.assigned(symbol)
        if isinstance(maker, ast.Call) and last_name(maker.func).lower() == "namedtuple":
            return _record(_tuple_fields(maker), call)
        return library.call_unseen(walk, call)

    def _super(self) -> Term:
        """The receiver with its own class left out, sharing its fields."""
        owner = self._code.owner
        bases = self._catalogue.bases(owner) if owner else []
        if self.receiver is None or len(bases) != 1:
            return Term()
        view = _Super({}, self.receiver)
        view.cls = bases[0]
        return view

    def _call_method(self, walk: Walk, code: Code, receiver: Term, call: Invocation) -> Term:
        if isinstance(receiver, _Super) and receiver.base and receiver.cls:
            member = self._catalogue.member(receiver.cls, code.symbol.name.rpartition(".")[2])
            code, receiver = (member and self._catalogue.code(member)) or code, receiver.base
        first = [] if code.is_under("staticmethod") else [Argument(receiver)]
        return self._call_code(walk, code, call.with_args([*first, *call.args], call.kwargs))

    def _call_class(self, walk: Walk, cls: Symbol, method: str, call: Invocation) -> Term:
        member = self._catalogue.member(cls, method or "__init__")
        code = member and self._catalogue.code(member)
        if method and code:
            first = [Argument(Term())] if code.is_under("classmethod") else []
            return self._call_code(walk, code, call.with_args([*first, *call.args], call.kwargs))
        if method:
            return library.call_outside(walk, f"unseen.{method}", call)
        made = Pack({}) if code else _record(self._fields(cls), call)
        made.cls, made.mask = cls, call.made_of
        if code:
            self._call_code(walk, code, call.with_args([Argument(made), *call.args], call.kwargs))
        return made

    def _fields(self, cls: Symbol) -> list[str]:
        names: dict[str, None] = {}
        for one in reversed(self._catalogue.lineage(cls)):
            body = [
                n for node in self._catalogue.statements(one) for n in getattr(node, "body", ())
            ]
            names |= dict.fromkeys(dotted(n.target) for n in body if isinstance(n, ast.AnnAssign))
        return list(names)

    def _call_code(self, walk: Walk, code: Code, call: Invocation) -> Term:
        assert not isinstance(code.node, ast.Module)
        bound = bind(code.node.args, call)
        summary = (
            None if bound is None else self._summarise(code, seeds_in(bound), walk.site(call.node))
        )
        if bound is not None and summary is not None:
            return Replay(walk, summary, bound, call).run(code.node.args)
        self.skipped.append(bound or {})
        # It was given no key that is known, but it may have stored new ones.
        for argument in call.arguments:
            if argument.term.parts and not argument.term.is_key:
                walk.path.renew(argument.term)
        return walk.ledger.mixed(call.made_of)

    def _call_closure(self, walk: Walk, closure: Closure, call: Invocation) -> Term:
        node = closure.node
        bound = bind(node.args, call)
        if bound is None or node in walk.active or len(walk.active) > _MAX_CLOSURES:
            return walk.ledger.mixed(call.made_of)
        walk.called.add(node)
        arguments: dict[str, Term] = {}
        for parameter, default in parameters(node.args):
            if parameter.arg in bound:
                arguments[parameter.arg] = bound[parameter.arg].term
            else:
                is_constant = isinstance(default, ast.Constant) and not call.is_open
                value = getattr(default, "value", None)
                arguments[parameter.arg] = Constant(value) if is_constant else Term(call.made_of)
        return walk.enter(Scope(self._path, node, closure.scope), arguments)[0]

    def _annotate(self, term: Term, path: str, annotation: ast.expr | None) -> None:
        name = _type_name(annotation)
        found = self._catalogue.resolve(path, name) if name else None
        if found is None:
            return
        if self._catalogue.is_class(found[0]):
            term.cls = found[0]
            return
        # It may be the project's alias of a library's name for keys.
        alias = _type_name(self._catalogue.assigned(found[0])) if found[0].path else ""
        meaning = self._catalogue.resolve(found[0].path, alias) if alias else found
        term.is_key |= meaning is not None and meaning[0].name in library.ANNOTATIONS

    def _describe_field(self, term: Term, member: Symbol) -> None:
        """By its annotation, or by the one class that is named where it is assigned."""
        declared = self._catalogue.statements(member)
        if declared:
            self._annotate(term, member.path, getattr(declared[0], "annotation", None))
        elif field := self._catalogue.definition(member):
            classes = {self._catalogue.class_named(member.path, n) for n in field.references}
            classes.discard(None)
            term.cls = classes.pop() if len(classes) == 1 else None

    def _is_deterministic(self, member: Symbol | None) -> bool:
        declared = self._catalogue.statements(member) if member else []
        name = _type_name(getattr(declared[0], "annotation", None)) if declared else ""
        found = self._catalogue.resolve(member.path, name) if member and name else None
        return found is not None and found[0].name.startswith(library.DETERMINISTIC_LAYERS)

    def _is_made_a_key(self, symbol: Symbol) -> bool:
        value = self._catalogue.assigned(symbol)
        name = (
            self._catalogue.outside(symbol.path, value.func) if isinstance(value, ast.Call) else ""
        )
        return name in library.MAKERS

    def _is_a_function(self, value: ast.expr) -> bool:
        """Whether it is another name for something, or a function under a transform."""
        if not isinstance(value, ast.Call):
            return is_dotted(value)
        word = self._catalogue.outside(self._path, value.func).rpartition(".")[2]
        return word.endswith(("jit", "vmap", "grad", "artial"))

    def _is_a_property(self, name: str) -> Callable[[Symbol], bool]:
        def test(cls: Symbol) -> bool:
            self._catalogue.consult(cls)
            definitions = self._catalogue.graph.summary(cls.path).definitions
            return definitions[f"{cls.name}.{name}"].is_property

        return test


class _Deterministic(Term):
    """A layer that takes a key only to be called like the others."""

    __slots__ = ()


class _Super(Pack):
    __slots__ = ()


def _type_name(annotation: ast.expr | None) -> str:
    """The one type that an annotation names, be it optional or quoted."""
    if isinstance(annotation, ast.BinOp):
        return _type_name(annotation.left) or _type_name(annotation.right)
    if isinstance(annotation, ast.Subscript) and last_name(annotation.value) == "Optional":
        return _type_name(annotation.slice)
    if isinstance(annotation, ast.Constant):
        return annotation.value if isinstance(annotation.value, str) else ""
    return "" if annotation is None or isinstance(annotation, ast.Call) else dotted(annotation)


def _tuple_fields(maker: ast.Call) -> list[str]:
    written = (
        n.value for part in maker.args[1:] for n in ast.walk(part) if isinstance(n, ast.Constant)
    )
    return " ".join(map(str, written)).replace(",", " ").split()


def _record(names: list[str], call: Invocation) -> Pack:
    """Its fields go by name and by position."""
    given = dict(zip(names, call.args, strict=False)) | call.kwargs
    fields: dict[Step, Term] = {name: argument.term for name, argument in given.items()}
    return Pack(fields | {i: fields[name] for i, name in enumerate(names) if name in fields})
