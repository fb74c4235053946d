"""What is known of the whole project without running any of it, even abstractly.

`summary` reads one file's syntax tree. The other modules link the summaries: who imports whom, what
a name refers to, which classes derive from which, and what fills a registry.
"""
