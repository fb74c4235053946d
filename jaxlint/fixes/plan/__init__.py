"""What a codemod works with: the analysis's evidence, a plan in progress, and its steps."""
