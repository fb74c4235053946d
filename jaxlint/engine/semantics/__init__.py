"""What Python's statements and expressions do to abstract values, a topic to a file."""
