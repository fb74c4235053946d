"""The language server behind `jaxlint --lsp`.

What speaks the protocol or tracks an editor's buffers belongs here; findings come from `driver`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping


def serve(flags: Mapping[str, object]) -> int:
    """Serve one editor on standard input and output. Returns the exit status."""
    from jaxlint.lsp.server import Server

    # Anything printed would corrupt the stream, so the protocol gets the descriptor to itself.
    protocol = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return Server(flags).serve(protocol)
