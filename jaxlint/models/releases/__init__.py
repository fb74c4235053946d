"""What depends on the release of JAX: removed names, and the version tests that guard them."""
