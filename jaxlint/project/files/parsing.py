"""From bytes to text and a tree, with a plain message for each way that can fail."""

from __future__ import annotations

import ast
import codecs
import re
import sys
import tokenize
import warnings
from contextlib import suppress

from jaxlint.diagnostics import Span
from jaxlint.project.files.reading import MAX_CODE, SourceError, refuse, too_large
from jaxlint.stack import on_a_fresh_stack

# Python's default recursion limit. With much more, `ast.parse` overflows the C stack.
_PARSER_LIMIT = 1000
_NOT_ASCII = bytes(range(128, 256))

_NEWER_SYNTAX = (
    ((3, 12), r"^\s*type\s+\w+\s*(\[.*)?=|^\s*type\s+\w+\[", "a `type` statement"),
    ((3, 12), r"\b(def|class)\s+\w+\s*\[", "a type parameter list"),
    ((3, 13), r"\b(def|class|type)\s+\w+\s*\[[^\]]*=", "a type parameter's default"),
    ((3, 12), r"""(?i)\b(fr?|rf)(["'])((?!\2).)*\{((?!\2)[^}])*(\2|\\|$)""", "this f-string"),
    ((3, 14), r"""(?i)(?<![\w"'])(tr?|rt)["']""", "a template string"),
    ((3, 14), r"^\s*except\*?\s+[\w.]+\s*,[\w.,\s]+:", "`except A, B` without parentheses"),
    ((3, 15), r"^\s*lazy\s+(import|from)\s", "a lazy import"),
)


def encoding_of(content: bytes) -> str:
    """The encoding in which Python reads this source, a BOM aside. Raises `SyntaxError`."""
    # The coding line is ASCII, and `decode` has better words for a bad byte.
    lines = (line.translate(None, _NOT_ASCII) for line in content[:2000].splitlines(True))
    declared = tokenize.detect_encoding(lines.__next__)[0]
    return "utf-8" if content.startswith(codecs.BOM_UTF8) else declared


def decode(path: str, content: bytes | str) -> str:
    """A Python file's text, without its BOM and with its own line ends."""
    if isinstance(content, str):
        return content.removeprefix("\ufeff")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise refuse(path, "the file is saved as UTF-16, which Python cannot run; save it as UTF-8")
    try:
        encoding = encoding_of(content)
        content = content.removeprefix(codecs.BOM_UTF8)
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        message = (
            f"byte 0x{error.object[error.start]:02x} is not valid {encoding}; save the file as "
            "UTF-8, or name its encoding in a `# coding:` line"
        )
        offset = len(unify_newlines(content[: error.start].decode(errors="replace")))
        text = unify_newlines(content.decode(errors="replace"))
        raise refuse(path, message, text, offset) from None
    except (SyntaxError, LookupError, ValueError) as error:
        raise refuse(path, f"the coding line does not name a text encoding: {error}") from None


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def parse(path: str, text: str) -> ast.Module:
    """Parse text whose lines end in "\\n". The verdict is the same at any depth of the stack."""
    if len(text) > MAX_CODE:
        raise too_large(path, MAX_CODE)
    if "\0" in text:
        message = "the file has a null byte; it is binary, or saved as UTF-16 instead of UTF-8"
        raise refuse(path, message, text, text.index("\0"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if sys.getrecursionlimit() <= _PARSER_LIMIT:
            # What parses here would parse with a whole stack too, and a thread is slow to start.
            with suppress(SourceError, RecursionError):
                return _parse(path, text)
        return on_a_fresh_stack(lambda: _parse(path, text), _PARSER_LIMIT)


def _parse(path: str, text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError as error:
        raise _syntax_error(path, text, error) from None
    except UnicodeEncodeError as error:
        raise refuse(path, "the text has a lone surrogate", text, error.start) from None
    except ValueError as error:
        raise refuse(path, f"cannot parse the file: {error}") from None
    except (RecursionError, MemoryError) as error:
        # Python's parser also raises MemoryError when its own stack is full.
        cause = "memory ran out, or " * isinstance(error, MemoryError)
        message = f"{cause}the code is nested too deeply for Python's parser; split the longest"
        raise refuse(path, f"{message} expression or `elif` chain") from None


def _syntax_error(path: str, text: str, error: SyntaxError) -> SourceError:
    lines = text.split("\n")
    row = min(max(error.lineno or 1, 1), len(lines))
    line = lines[row - 1]
    column = min(max(error.offset or 1, 1), len(line) + 1)
    end = min(error.end_offset or 0, len(line) + 1) if error.end_lineno == row else column
    running = "Python {}.{}".format(*sys.version_info)
    message = f"syntax error under {running}: {error.msg}"
    newer = [
        (version, what)
        for version, pattern, what in _NEWER_SYNTAX
        if version > sys.version_info[:2] and re.search(pattern, line[:500])
    ]
    if newer:
        (major, minor), what = max(newer)
        message += f"; {what} needs Python {major}.{minor} or newer, so install jaxlint under that"
    return SourceError(message, Span(path, row, column, row, max(end, column)), line)
