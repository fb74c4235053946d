"""Verification: compile the project's jitted functions with real JAX, and prove fixes by running.

`runner.verify` is the way in. The user's code runs on a copy of the project, in subprocesses that
`sandbox` confines. `worker` is what runs inside them.

Terms used throughout:

- job, task: what one worker process is to do, and one step of it (an import, a test, a call).
- witness: project code that takes no arguments and calls a jitted function, such as a test.
- journal: the JSON Lines log of events that a worker writes and the runner reads.
- trial: one run of the project with jit on. reference: the same calls with jit disabled.
- snapshot: the arguments and results of one call, saved for comparing the two runs.
- host call: a call of an edited function from outside any JAX transform.
- mirror, stand-in: the copy-on-write scratch tree and its symlinks; see `worker.access`.
"""
