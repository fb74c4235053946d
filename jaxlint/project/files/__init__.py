"""Single files: finding them, reading and parsing them, and splicing edits into their bytes."""
