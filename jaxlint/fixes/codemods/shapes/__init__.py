"""Rewrites of shapes that depend on data: masks, indices and traced slices."""
