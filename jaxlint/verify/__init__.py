"""Verification: compile the project's jitted functions with real JAX, and prove fixes by running.

`runner.verify` is the way in. The user's code runs on a copy of the project, in subprocesses that
`sandbox` confines. `worker` is what runs inside them.
"""
