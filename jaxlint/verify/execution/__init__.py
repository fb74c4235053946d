"""Runs a version of the project: what to start, the copy, the policy, processes and journals."""
