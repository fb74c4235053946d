"""Rewrites of Python's control flow and logic on traced values."""
