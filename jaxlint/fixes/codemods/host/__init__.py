"""Rewrites that move a computation between the host and the trace."""
