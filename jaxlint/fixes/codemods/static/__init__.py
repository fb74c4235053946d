"""Rewrites of what a transform holds static: declarations, and the arguments that they cover."""
