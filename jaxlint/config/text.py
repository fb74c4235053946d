"""Reads a file of settings or of data, as any editor saves it."""

from __future__ import annotations

import codecs
from collections.abc import Callable

from jaxlint.diagnostics import JaxlintError


def read_text(path: str, wanted: Callable[[bytes], bool] = bool) -> str:
    """UTF-8 or UTF-16, with a BOM or not, and any line ends. "" if the bytes are not `wanted`."""
    try:
        with open(path, "rb") as file:
            content = file.read()
        if not wanted(content):
            return ""
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if wide else "utf-8").removeprefix("\ufeff")
    except OSError as error:
        raise JaxlintError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        message = f"{path}, line {row}: the text is not valid {error.encoding}; save it as UTF-8"
        raise JaxlintError(message) from None
    if "\0" in text:
        raise JaxlintError(f"{path} has null bytes, as UTF-16 text does; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")
