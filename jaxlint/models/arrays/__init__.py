"""Arrays: their shapes and dtypes, and what JAX, NumPy and SciPy compute from them."""
