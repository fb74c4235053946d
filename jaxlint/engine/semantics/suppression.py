"""The `__exit__` of a project's context manager, which may swallow what its block raises."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Frame
from jaxlint.engine.semantics import objects
from jaxlint.engine.semantics.conditions import truth
from jaxlint.values import NONE, UNKNOWN, Instance


def leave(frame: Frame, node: ast.AST, manager: Instance, start: int) -> bool:
    """Call `__exit__` on a block whose events begin at `start`; tell if it may swallow any."""
    run = frame.run
    raised = sorted({event.raises for event in run.events[start:]} - {""})
    if not raised:
        objects.special(frame, node, manager, "__exit__", NONE, NONE, NONE)
        return False
    swallowed, end = set(), len(run.events)
    for name in raised:
        kind = run.library.exception(name)
        error = Instance(kind, {}, run.clock)
        verdict = objects.special(frame, node, manager, "__exit__", kind, error, UNKNOWN)
        if truth(frame, node, verdict) is not False:
            swallowed.add(name)
    run.events[start:end] = [e for e in run.events[start:end] if e.raises not in swallowed]
    if swallowed:
        # A remembered call would not report again, outside the block.
        run.memo.clear()
    return bool(swallowed)
