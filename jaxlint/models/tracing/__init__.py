"""What all transforms share: pytrees, static arguments, and entering and leaving a trace.

The model of one transform belongs in `jax` or `ecosystem`.
"""
