"""The sandbox's write policy, and copy-on-write for the mirror.

The mirror is a scratch tree with the layout of the file system. The project is copied into it, and
everything else is a stand-in: a symlink to the real thing. As in an overlay file system, an entry
is copied up just before something is written through it.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
from typing import TypedDict

# A larger file or folder is never copied up, so a write to it is refused.
LARGEST_COPY = 1 << 30
MOST_ENTRIES = 100_000
# The target of a stand-in starts with this, which tells it from a symlink that a program made.
_STAND_IN = "/./"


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


def may_remove(policy: Policy, real: str) -> bool:
    """Removing an entry changes its folder, so the top of a writable tree has to stay."""
    return may_change(policy, real) and may_change(policy, os.path.dirname(real))


def resolve(path: str, *, follow: bool) -> str:
    """The real path that a call acts on. `follow` says whether a final symlink is followed."""
    folder, name = os.path.split(path.rstrip(os.sep) or os.sep)
    if follow or name in (os.curdir, os.pardir):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(folder), name)


def divert(policy: Policy, path: str, *, follow: bool, truncate: bool = False) -> str:
    """Copy up each symlink by which an absolute path leaves the mirror. Returns its real path."""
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
                copy_up(policy, here, empty=last and truncate)
        folder = os.path.realpath(here)
    return resolve(path, follow=follow)


def is_environment(folder: str) -> bool:
    """Whether a folder is a virtual or conda environment, or holds installed packages."""
    marked = any(os.path.exists(os.path.join(folder, n)) for n in ("pyvenv.cfg", "conda-meta"))
    return marked or os.path.basename(folder) == "site-packages"


def link_stand_in(real: str, link: str) -> None:
    """Make a stand-in: a symlink that represents a real file or folder in the mirror."""
    os.symlink(_STAND_IN + real.lstrip(os.sep) if os.name == "posix" else real, link)


def is_stand_in(path: str) -> bool:
    return os.path.islink(path) and os.readlink(path).startswith(_STAND_IN)


def mirror_entry(entry: os.DirEntry[str], twin: str) -> None:
    """Represent a directory entry in the mirror. One that is a symlink stays an ordinary one."""
    if not entry.is_symlink():
        link_stand_in(entry.path, twin)
        return
    target = os.readlink(entry.path)
    local = not os.path.isabs(target) and os.pardir not in target.split(os.sep)
    os.symlink(target if local else os.path.realpath(entry.path), twin)


def copy_up(policy: Policy, link: str, *, empty: bool = False) -> None:
    """Replace a symlink by a copy of its file, or by a folder of stand-ins for its entries.

    The copy is built aside, so that neither another thread nor a full disk sees half of it.
    """
    real = os.path.realpath(link)
    draft = os.path.join(policy["scratch"], f"draft-{os.urandom(8).hex()}")
    if os.path.isdir(real):
        with os.scandir(real) as listing:
            entries = list(itertools.islice(listing, MOST_ENTRIES + 1))
        if len(entries) <= MOST_ENTRIES:
            os.mkdir(draft)
            for entry in entries:
                mirror_entry(entry, os.path.join(draft, entry.name))
            os.unlink(link)
            os.rename(draft, link)
    elif os.path.isfile(real) and (empty or os.path.getsize(real) <= LARGEST_COPY):
        shutil.copyfile(os.devnull if empty else real, draft)
        status = os.stat(real)
        os.chmod(draft, status.st_mode & 0o777)
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
        os.replace(draft, link)
