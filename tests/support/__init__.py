"""What the tests share. `tests/conftest.py` puts this package on the path."""
