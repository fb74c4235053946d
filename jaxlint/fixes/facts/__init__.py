"""What codemods ask of a program: what an expression holds, where it flows, who calls it.

These only describe. Whether that makes a fix safe is for `safety` to say.
"""
