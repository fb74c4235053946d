"""Confines a process to what a policy allows, and ends all that it starts.

`supervisor` is a process of its own, between jaxlint and the user's code. The other modules are the
operating systems' means of enforcement. Nothing here knows of JAX's transforms or of findings.
"""
