"""The `jaxlint` command."""

from __future__ import annotations

import atexit
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_INTERRUPTED = 130


def main() -> NoReturn:
    # Loading and linting make little garbage, and many objects to search for it.
    gc.disable()
    try:
        # Imported here, so that an early Ctrl-C is as quiet as a late one.
        from jaxlint.cli.command import Command

        command = Command()
        status = command.run(sys.argv[1:])
        atexit._run_exitfuncs()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    # Freeing a large project's trees one node at a time is slow, so the process ends with
    # `command` still holding them. All output has been flushed, and every child has ended.
    os._exit(status)
