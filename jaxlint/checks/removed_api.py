"""A name or a keyword that JAX has removed."""

from __future__ import annotations

from jaxlint.checks import rule
from jaxlint.diagnostics import Draft
from jaxlint.events import RemovedName


@rule("JAX701", RemovedName)
def check(event: RemovedName) -> Draft:
    removal = event.removal
    release = ".".join(map(str, removal.removed))
    message = f"`{removal.name}` " + (
        f"was removed in JAX {release}" if release else "does not exist"
    )
    if not event.raises and event.version is not None:
        message += f" (this project has {'.'.join(map(str, event.version))})"
    return Draft(message, "is gone" if event.raises else "blocks an upgrade", removal.advice)
