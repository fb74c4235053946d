"""Tells from its text whether a function may lead to a finding when it runs outside any trace."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from jaxlint.engine.core.state import Relevance
from jaxlint.project.files.source import Source
from jaxlint.project.project import Project
from jaxlint.values import Function, FunctionNode

# A use of one of these, perhaps behind a prefix, may hand something to a transform.
_STEMS = (
    "jit pjit vmap pmap shard_map grad value_and_grad jacfwd jacrev jacobian hessian jvp vjp"
    " linearize checkpoint remat scan cond switch while_loop fori_loop eval_shape make_jaxpr"
    " vectorize checkify odeint piecewise apply_along_axis minimize pallas_call NUTS HMC SVI"
    " Predictive Term ODETerm ControlTerm diffeqsolve"
)
_PREFIXES = ("", "filter_", "custom_")
_TRANSFORMS = frozenset(prefix + stem for stem in _STEMS.split() for prefix in _PREFIXES)
# Words that count only in one spelling.
_SPELLINGS = {"map": "lax.map", "optx": "optx.", "optimistix": "optimistix.", "jaxopt": "jaxopt."}
_SUSPECTS = _TRANSFORMS.union(_SPELLINGS)
# What stands before a transform that is not called: it is a decorator, an argument or an attribute.
_NAMING = ("@", "partial(", "jax.", "nnx.", "nn.", "api.", "jnp.")
_LOST_MEMBERS = frozenset({"device_buffer", "device_buffers", "a_min", "a_max"})
_PUNCTUATION = r"""!"#$%&'()*+,-./:;<=>?@[\]^`{|}~"""
_WORDS_ALONE = str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION))
_ITEM_ASSIGNMENT = r"\b(\w+)\[.*\] *[-+*/]?=[^=]"


class RootFilter:
    """`transformed` are the names that the analysed module knows to be transformed functions."""

    def __init__(self, project: Project, module: Source, transformed: Iterable[str]) -> None:
        self._project = project
        self._module = module
        self._wrappers = [name.rpartition(".")[2] for name in project.settings.jit_wrappers]
        self._transformed = frozenset(transformed)
        self._verdicts: dict[ast.AST, Relevance] = {}

    def __call__(self, function: Function) -> Relevance:
        node = function.node
        verdict = self._verdicts.get(node)
        if verdict is None:
            source = self._project.source(function.scope.module.path)
            verdict = self._verdicts[node] = self._judge(source, node)
        return verdict

    def _judge(self, source: Source, node: FunctionNode) -> Relevance:
        code = "\n".join(source.lines[_first_row(node) - 1 : node.end_lineno])
        words = code.translate(_WORDS_ALONE).split()
        for word in _SUSPECTS.intersection(words):
            if _is_applied(word, code):
                return Relevance.DIRECT
        if not _LOST_MEMBERS.isdisjoint(words) or ".device()" in code:
            return Relevance.DIRECT
        if _assigns_to_an_array(code) or any(map(code.__contains__, self._wrappers)):
            return Relevance.DIRECT
        for word in self._transformed.intersection(words):
            if f"{word}(" in code and (source is self._module or self._module.has(f"{word}(")):
                return Relevance.CALLER
        return Relevance.NONE


def _is_applied(word: str, code: str) -> bool:
    """Whether a word stands as a transform would, and not as prose or a variable would."""
    if word in _SPELLINGS:
        return _SPELLINGS[word] in code
    if f"{word}(" in code or word.startswith(_PREFIXES[1:]):
        return True
    return any(naming + word in code for naming in _NAMING)


def _first_row(node: FunctionNode) -> int:
    """Where the code starts, after the signature and the docstring."""
    if isinstance(node, ast.Lambda):
        return node.lineno
    first = node.body[0]
    documented = isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant)
    return (first.end_lineno or 0) + 1 if documented else min(node.lineno + 1, first.lineno)


def _assigns_to_an_array(code: str) -> bool:
    if "np." not in code or ("] =" not in code and "]=" not in code and "] +=" not in code):
        return False
    names = set(re.findall(_ITEM_ASSIGNMENT, code))
    return any(f"{name} = {prefix}" in code for name in names for prefix in ("jnp.", "np.", "jax."))
