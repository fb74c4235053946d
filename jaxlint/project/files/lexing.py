"""Patterns for strings and comments, since `tokenize` is slow and rejects magics."""

from __future__ import annotations

# Possessive repeats keep the scan linear. A string that is never closed ends with its line, or
# for a triple-quoted one with the text.
STRING = "|".join(
    [rf"{q}{q}{q}(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q}{q}))*+(?:{q}{q}{q})?" for q in "'\""]
    + [rf"{q}(?:[^{q}\\\n]++|\\[\s\S])*+{q}?" for q in "'\""]
)
COMMENT = r"#[^\n]*"
CONTINUATION = r"\\\n"
