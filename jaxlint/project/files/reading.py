"""From a path to bytes, with a plain message for each way that can fail."""

from __future__ import annotations

import os
import stat

from jaxlint.diagnostics import Span

MEGABYTE = 1_000_000
MAX_CODE = 4 * MEGABYTE
MAX_NOTEBOOK = 200 * MEGABYTE


class SourceError(Exception):
    """A file cannot be read or parsed. `line` is the text of the span's row, if there is any."""

    def __init__(self, message: str, span: Span, line: str = "") -> None:
        super().__init__(message, span, line)
        self.message = message
        self.span = span
        self.line = line

    def __str__(self) -> str:
        return self.message


def refuse(path: str, message: str, text: str = "", offset: int = 0) -> SourceError:
    """The error for a fault at an offset into a file's text."""
    before = text[:offset]
    row, start = before.count("\n") + 1, before.rfind("\n") + 1
    column = offset - start + 1
    line = text[start:].partition("\n")[0]
    return SourceError(message, Span(path, row, column, row, column), line)


def is_notebook(path: str) -> bool:
    return path[-6:].lower() == ".ipynb"


def listing(folder: str) -> list[str]:
    """The names in a folder; none if it cannot be read."""
    try:
        return os.listdir(folder)
    except (OSError, ValueError):
        return []


def read(path: str) -> bytes:
    """A regular file's bytes. Never blocks on a pipe, and never loads a file past the limit."""
    limit = MAX_NOTEBOOK if is_notebook(path) else MAX_CODE
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            os.listdir(path)  # Discovery hands over a folder only when it cannot list it.
        if not stat.S_ISREG(status.st_mode):
            raise refuse(path, "cannot read the file: it is not a regular file")
        if status.st_size > limit:
            raise too_large(path, limit)
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise refuse(path, f"cannot read the file: {error.strerror or error}") from None


def too_large(path: str, limit: int) -> SourceError:
    message = f"the file is over the size limit of {limit // MEGABYTE} MB; split it or exclude it"
    return refuse(path, message)
