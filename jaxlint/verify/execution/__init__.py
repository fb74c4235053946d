"""Runs one version of the project: plans tasks, builds the copy, starts workers, reads events."""
