"""The sandbox: confines a process tree to a write and network policy, and kills it afterwards.

`supervisor` is a process of its own, between jaxlint and the user's code. The other modules are the
operating systems' means of enforcement. Nothing here knows of JAX's transforms or of findings.
"""
