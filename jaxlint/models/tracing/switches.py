"""Recognises a test that chooses between code for JAX and the same thing done on the host.

`lax.scan` in one arm and a `for` loop in the other is such a switch, and so is `jnp.exp` against
`np.exp`. Those who trace the code set it accordingly, so the host's arm holds no fault.
"""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Frame
from jaxlint.engine.core.state import Run
from jaxlint.models import registry
from jaxlint.models.tracing.transform_spec import TRANSFORMS
from jaxlint.project.index.summary import dotted
from jaxlint.project.nodes import last_name, per_node
from jaxlint.values import External, Module, Union


class _Verdicts(dict[ast.AST, bool | None]):
    pass


def eager_arm(frame: Frame, node: ast.If | ast.IfExp) -> bool | None:
    verdicts = frame.run.cached(_Verdicts)
    if node not in verdicts:
        verdicts[node] = None
        first, second = _arms(frame, node)
        if second:
            names = _outside_names(frame, first), _outside_names(frame, second)
            by_type = last_name(getattr(node.test, "func", None)) == "isinstance"
            if _is_eager(names[0], names[1], by_type):
                verdicts[node] = True
            elif _is_eager(names[1], names[0], by_type):
                verdicts[node] = False
    return verdicts[node]


def back_end(run: Run, choice: Union) -> Module | None:
    """Modules with the same functions for NumPy, PyTorch and JAX are such a switch too."""
    modules = [one for one in choice.options if type(one) is Module]
    if len(modules) < len(choice.options):
        return None
    of_jax = [one for one in modules if "jax" in run.index.graph.consult_imports(one.path)]
    return of_jax[0] if len(of_jax) == 1 else None


def _arms(frame: Frame, node: ast.If | ast.IfExp) -> tuple[list[ast.AST], list[ast.AST]]:
    if isinstance(node, ast.IfExp):
        return [node.body], [node.orelse]
    around = frame.function and frame.function.node.body
    if node.orelse or not isinstance(node.body[-1], ast.Return) or not isinstance(around, list):
        return [*node.body], [*node.orelse]
    return [*node.body], [*around[around.index(node) + 1 :]] if node in around else []


def _outside_names(frame: Frame, arm: list[ast.AST]) -> set[str]:
    index, path = frame.run.index, frame.scope.module.path
    written = {name for node in arm for name in _dotted_names(node)}
    found = [one[0] for name in written if (one := index.graph.consult(path, name))]
    if [type(node) for node in arm] == [ast.Assign] and isinstance(vars(arm[0])["value"], ast.Name):
        # A choice between the module's own functions is one between what they use.
        own = [symbol for symbol in found if symbol.path == path]
        for symbol in own:
            frame.run.project.consult_definition(*symbol)
        found += (used for symbol in own for used in index.references.uses(symbol))
    values = (registry.resolve(symbol.name) for symbol in found if not symbol.path)
    return {value.name for value in values if isinstance(value, External)}


@per_node
def _dotted_names(node: ast.AST) -> set[str]:
    return {dotted(one) for one in ast.walk(node) if isinstance(one, (ast.Name, ast.Attribute))}


def _is_eager(own: set[str], other: set[str], by_type: bool) -> bool:
    if any(name in TRANSFORMS for name in other):
        return not any(name in TRANSFORMS for name in own)
    twins = {f"jax.{name}" for name in own if name.startswith(("numpy.", "scipy."))}
    uses_jax = any(map(registry.is_of_jax, own))
    # After a test of type, any of JAX's functions is the counterpart of NumPy's.
    is_matched = any(map(registry.is_of_jax, other)) if by_type else not twins.isdisjoint(other)
    return bool(twins) and is_matched and not uses_jax
