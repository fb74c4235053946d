"""Calls a transformed function that nothing calls, taking its parameters for arrays."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Frame
from jaxlint.engine.semantics import parameters
from jaxlint.models.python import type_hints
from jaxlint.models.python.signatures import underlying
from jaxlint.models.tracing.transform_call import call_wrap
from jaxlint.models.tracing.transform_spec import TRANSFORMS, AssumedCall
from jaxlint.values import STAGED, UNKNOWN, UNSUPPLIED, Confidence, Function, Value, Wrap


def assume_call(frame: Frame, wrap: Wrap) -> None:
    """Call with the required arguments, and then, for what that would hide, with all of them."""
    target = wrap.target
    transform = TRANSFORMS[wrap.transform]
    if not transform.traces_alone:
        return
    if target is None:
        # A library's function, such as a model's `apply`, may yet call the project's.
        call_wrap(wrap, AssumedCall(frame, wrap.site.node, [UNSUPPLIED], None, UNKNOWN, UNKNOWN))
        return
    written = target.node.args
    optional = parameters.default_nodes(written)
    bound = underlying(wrap.inner)[2]
    positional = parameters.positional_names(written)[underlying(wrap.inner)[1] :]
    keywords = [
        p
        for p in (*positional[len(wrap.names) :], *(p.arg for p in written.kwonlyargs))
        if p not in bound
    ]

    def attempt(skipped: dict[str, ast.expr]) -> None:
        args = [_unsupplied(frame, target, name) for name in wrap.names if name not in skipped]
        kwargs: dict[str, Value] = {name: UNSUPPLIED for name in keywords if name not in skipped}
        rest, more = (
            UNKNOWN if s and not skipped else None for s in (written.vararg, written.kwarg)
        )
        call_wrap(wrap, AssumedCall(frame, wrap.site.node, args, kwargs, rest, more))

    attempt(optional)
    if optional and transform.kind == STAGED:
        frame.run.context = frame.run.context._replace(
            doubt=min(frame.run.context.doubt, Confidence.LATENT)
        )
        attempt({})


def _unsupplied(frame: Frame, target: Function, name: str) -> Value:
    first = parameters.positional_names(target.node.args)[0]
    if target.owner is not None and name == first and name in ("self", "cls"):
        return (
            type_hints.synthetic_instance(frame.run, target.owner)
            if name == "self"
            else target.owner
        )
    return UNSUPPLIED
