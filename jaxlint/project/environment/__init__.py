"""The project's interpreter and its release of JAX, told from files without running any."""
