"""Writing to the standard streams and to report files."""

from __future__ import annotations

import os
import sys
import time
from typing import TextIO

from jaxlint.diagnostics import JaxlintError
from jaxlint.report.terminal import paint_for, printable


def write(stream: TextIO | None, content: str | bytes) -> None:
    """Write and flush. A reader that has gone away is no error: `jaxlint | head` is normal."""
    if stream is None:
        return
    if isinstance(content, bytes) and stream.isatty():
        content = printable(content.decode(errors="replace").replace("\r\n", "\n"), keep="\n\t")
    if isinstance(content, str):
        content = content.encode(stream.encoding or "utf-8", "backslashreplace")
    try:
        stream.flush()
        stream.buffer.write(content)
        stream.buffer.flush()
    except BrokenPipeError:
        pass
    except OSError as error:
        if stream is not sys.stderr:
            raise JaxlintError(f"cannot write the report: {error.strerror}") from None


def tell(kind: str, message: str) -> None:
    """An `error` or a `warning` about the run itself."""
    prefix = paint_for(sys.stderr)(f"{kind}:", kind)
    write(sys.stderr, "jaxlint: {} {}\n".format(prefix, printable(message, keep="\n")))


class ProgressLine:
    """Replaces a terminal's last line. A log gets a line every so often instead."""

    LOG_SECONDS = 15

    def __init__(self) -> None:
        self._shown, self._logged = "", time.monotonic()

    def show(self, message: str) -> None:
        """An empty message clears the line."""
        if os.isatty(2):
            if message != self._shown:
                columns = os.get_terminal_size(2).columns or 80
                write(sys.stderr, f"\r\x1b[K{printable(message)[: columns - 1]}")
            self._shown = message
        elif message and time.monotonic() - self._logged >= self.LOG_SECONDS:
            self._logged = time.monotonic()
            write(sys.stderr, f"jaxlint: {printable(message)}\n")


def check_target(flag: str, path: str) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written."""
    if path.endswith((".py", ".ipynb", ".toml")) or os.path.isdir(path) or not path:
        raise JaxlintError(f"{flag} takes the name of a JSON file to write, not `{path}`")
    if not os.path.isdir(os.path.dirname(path) or os.curdir):
        raise JaxlintError(f"{flag}: there is no folder {os.path.dirname(path)}")


def save(path: str, text: str) -> None:
    """Replace a file whole or not at all. A device or a pipe is simply written to."""
    special = os.path.exists(path) and not os.path.isfile(path)
    target = path if special else os.path.realpath(path)
    draft = target if special else f"{target}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(text.encode())
        if not special:
            os.replace(draft, target)
    except OSError as error:
        raise JaxlintError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not special and os.path.exists(draft):
            os.remove(draft)
