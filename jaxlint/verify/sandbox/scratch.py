"""Removes a scratch folder, whatever modes the code has left in it."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat


def remove(folder: str) -> None:
    """`tempfile`'s clean-up would do, but before Python 3.11.8 its `chmod` follows symlinks."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            with contextlib.suppress(OSError):
                if not os.path.islink(path := os.path.join(parent, name)):
                    os.chmod(path, stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)
