"""Which names a fix may write, given the releases of JAX that the project runs on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.config import Version
from jaxlint.models import tables
from jaxlint.project.environment import manifests
from jaxlint.project.environment.requirements import Requirements

if TYPE_CHECKING:
    from jaxlint.fixes.plan.evidence import Evidence


def is_missing(evidence: Evidence, name: str) -> bool:
    """Whether the project's JAX lacks a dotted name."""
    return tables.has_name(name, evidence.jax_version) is False


def objection(evidence: Evidence, name: str, since: Version) -> str:
    """Why a name that came in a release may not be written; "" if every admitted one has it."""
    if not since:
        return ""
    if Requirements not in evidence.memo:
        # A cached report holds only while the files that were read for it are unchanged.
        evidence.project.reads.update(manifests.files(evidence.settings.root))
        evidence.memo[Requirements] = Requirements(evidence.settings.root).oldest()
    oldest = evidence.memo[Requirements]
    if oldest is None or oldest >= since:
        return ""
    return f"`{name}` needs JAX {'.'.join(map(str, since))}, and the project admits an older one"
