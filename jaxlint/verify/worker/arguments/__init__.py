"""Makes up arguments for a function that nothing in the project was seen to call."""
