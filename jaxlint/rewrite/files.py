"""The end of a fix: changed files are written, or printed as a patch."""

from __future__ import annotations

import contextlib
import difflib
import io
import os
import stat
import tempfile
from collections.abc import Mapping

Changes = Mapping[str, tuple[bytes, bytes]]


class CannotWrite(Exception):
    def __init__(self, path: str, reason: str) -> None:
        self.path, self.reason = path, reason


def obstacle(path: str) -> str:
    """Why a file could not be replaced; empty if nothing is seen to be in the way."""
    target = os.path.realpath(path)
    try:
        if not os.stat(target).st_mode & 0o222 or not os.access(target, os.W_OK):
            return "it is read-only"
    except OSError as error:
        return error.strerror or str(error)
    return "" if os.access(os.path.dirname(target), os.W_OK) else "its folder is read-only"


def write(changes: Changes) -> None:
    """Write all the files, or raise `CannotWrite` and leave all as they were.

    The caller holds off signals meanwhile, since one fix may span several files.
    """
    written: list[tuple[str, bytes]] = []
    staged: dict[str, str] = {}
    path = ""
    try:
        for path, (_, after) in changes.items():
            if reason := obstacle(path):
                raise CannotWrite(path, reason)
            staged[path] = _stage(os.path.realpath(path), after)
        for path, (before, _) in changes.items():
            with open(path, "rb") as file:
                if file.read() != before:
                    raise CannotWrite(path, "it changed after it was read")
        for path, (before, _) in changes.items():
            os.replace(staged[path], os.path.realpath(path))
            written.append((os.path.realpath(path), before))
    except OSError as error:
        for target, before in written:
            os.replace(_stage(target, before), target)
        raise CannotWrite(path, error.strerror or str(error)) from None
    finally:
        for temporary in staged.values():
            with contextlib.suppress(FileNotFoundError):
                os.unlink(temporary)


def _stage(target: str, content: bytes) -> str:
    """Write the content to a new file beside the target, with the target's mode and owner."""
    status = os.stat(target)
    descriptor, temporary = tempfile.mkstemp(".tmp", ".jaxlint-", os.path.dirname(target))
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(temporary, status.st_uid, status.st_gid)
        os.chmod(temporary, stat.S_IMODE(status.st_mode))
    except BaseException:
        os.unlink(temporary)
        raise
    return temporary


def patch(changes: Changes, root: str) -> bytes:
    """A unified diff that `git apply` takes in the folder `root`."""
    lines = []
    for path, (before, after) in sorted(changes.items()):
        # git patches a link's target, never the link.
        name = os.path.relpath(os.path.realpath(path), os.path.realpath(root)).replace(os.sep, "/")
        old, new = (io.BytesIO(content).readlines() for content in (before, after))
        names = _quoted(f"a/{name}"), _quoted(f"b/{name}")
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, *names):
            lines.append(
                line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
            )
    return b"".join(lines)


def _quoted(name: str) -> bytes:
    """A file name as git writes it in a patch."""
    raw = os.fsencode(name)
    if all(byte >= 32 and byte not in b'"\\\x7f' for byte in raw):
        return raw + b"\t" if b" " in raw else raw
    escaped = (b"\\%03o" % b if b < 32 or b in b'"\\\x7f' else bytes([b]) for b in raw)
    return b'"' + b"".join(escaped) + b'"'
