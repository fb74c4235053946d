"""The libraries that are built on JAX. A file registers all that jaxlint knows of one."""
