"""Python's semantics, on abstract values. What outside code does is asked of a `Library`."""

from jaxlint.engine.semantics import comprehensions, expressions, handlers, loops, statements

# Importing these registers their handlers with `Frame.eval` and `Frame.execute`.
__all__ = ["comprehensions", "expressions", "handlers", "loops", "statements"]
