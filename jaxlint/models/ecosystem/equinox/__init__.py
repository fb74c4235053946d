"""Equinox. Importing this package registers all its models."""

from jaxlint.models.ecosystem.equinox import internal, modules, state

__all__ = ["internal", "modules", "state"]
