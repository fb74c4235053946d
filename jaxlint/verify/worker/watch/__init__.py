"""Watches the program's calls: wraps JAX's transforms, compiles, and records results."""
