"""Questions about syntax alone: parents, scopes, precedence, and how a file names its imports."""
