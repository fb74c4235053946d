"""JAX's own transforms, control flow, pytree functions and extension points."""
