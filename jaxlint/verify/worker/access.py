"""What confined code may change, and how a write into the scratch tree is kept there.

The scratch tree mirrors the file system: the project is copied into it, and all else is a link to
the real thing. A link is replaced by a copy just before something is written through it.
"""

from __future__ import annotations

import contextlib
import os
import shutil
from typing import TypedDict

# A link to a larger file or folder stays, so a write through it is refused.
LARGEST_COPY = 1 << 30
MOST_ENTRIES = 20_000


class Policy(TypedDict):
    # The folder within which links are copied on write.
    scratch: str
    # Whether each of these real paths may be changed. The nearest one above a file decides, and a
    # file below none of them may not be.
    paths: dict[str, bool]
    network: bool


def beneath(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def may_change(policy: Policy, real: str) -> bool:
    while real not in policy["paths"] and real != os.path.dirname(real):
        real = os.path.dirname(real)
    return policy["paths"].get(real, False)


def resolve(path: str, *, follow: bool) -> str:
    """The real path that a call acts on. Unless it follows links, a last link is itself meant."""
    folder, name = os.path.split(path.rstrip(os.sep) or os.sep)
    if follow or name in (os.curdir, os.pardir):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(folder), name)


def divert(policy: Policy, path: str, *, follow: bool, truncate: bool = False) -> str:
    """Detach the links by which an absolute path leaves the scratch tree. Returns where it ends."""
    real = resolve(path, follow=follow)
    if may_change(policy, real):
        return real
    drive, rest = os.path.splitdrive(path)
    folder, names = drive + os.sep, [name for name in rest.split(os.sep) if name]
    for position, name in enumerate(names, 1):
        here, last = os.path.join(folder, name), position == len(names)
        ours = beneath(folder, policy["scratch"]) and (follow or not last)
        if ours and os.path.islink(here) and not may_change(policy, os.path.realpath(here)):
            with contextlib.suppress(OSError):
                _detach(here, empty=last and truncate)
        folder = os.path.realpath(here)
    return resolve(path, follow=follow)


def _detach(link: str, *, empty: bool) -> None:
    """Replace a link by a copy of its file, or by a folder of links to its folder's entries."""
    real = os.path.realpath(link)
    if os.path.isdir(real):
        names = os.listdir(real)
        if len(names) <= MOST_ENTRIES:
            os.unlink(link)
            os.mkdir(link)
            for name in names:
                os.symlink(os.path.join(real, name), os.path.join(link, name))
    elif os.path.isfile(real) and (empty or os.path.getsize(real) <= LARGEST_COPY):
        os.unlink(link)
        shutil.copyfile(os.devnull if empty else real, link)
        shutil.copymode(real, link)
