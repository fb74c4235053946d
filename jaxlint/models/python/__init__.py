"""Python's built-ins and standard library, and what an annotation says of a value."""
