"""The rewrites, one to a file, in folders by the kind of fault that they repair."""
