"""Test frameworks. A test is a caller: its fixtures and parameters build the project's objects."""
