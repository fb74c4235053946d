"""Linux: copy up a stand-in before a program can notice that it is a symlink.

`rmtree`, `rglob`, `realpath`, `rm -r`, `tar`, SQLite and git all treat a symlink differently from
what it leads to. They find out through `lstat`, `readlink` or a directory listing, or they enter a
folder and work relative to it. The broker reports those calls here before they go ahead.
"""

from __future__ import annotations

import contextlib
import os

from jaxlint.verify.worker import access
from jaxlint.verify.worker.access import Policy, beneath

# A file that is only looked at is copied within these limits: its own bytes, and those of all.
_LARGEST_FILE = 16 << 20
_MOST_BYTES = 256 << 20
_VIRTUAL = ("/dev", "/proc", "/sys")


class StandIns:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._budget = _MOST_BYTES
        self._listed: set[str] = set()
        # Stand-ins that are to stay, so that each is weighed once.
        self._kept: set[str] = set()

    def before_lookup(self, path: str, *, listing: bool, readlink: bool) -> None:
        """Copy up the stand-ins along an absolute path; before a `listing`, its subfolders too."""
        scratch = self._policy["scratch"]
        if not beneath(path, scratch):
            return
        here = scratch
        for name in filter(None, path[len(scratch) :].split(os.sep)):
            here = os.path.normpath(os.path.join(here, name))
            if os.path.islink(here):
                # A listing has shown this file as a symlink, so `readlink` must still find one.
                if not (readlink and os.path.dirname(here) in self._listed):
                    self._copy_up(here)
                here = os.path.realpath(here)
            if not beneath(here, scratch):
                return
        if listing and here not in self._listed:
            self._listed.add(here)
            with os.scandir(here) as entries:
                folders = [entry.path for entry in entries if entry.is_symlink() and entry.is_dir()]
            for folder in folders:
                self._copy_up(folder)

    def _copy_up(self, link: str) -> None:
        if link in self._kept or not access.is_stand_in(link):
            return
        real = os.path.realpath(link)
        with contextlib.suppress(OSError):
            size = 0 if os.path.isdir(real) else os.path.getsize(real)
            virtual = any(beneath(real, folder) for folder in _VIRTUAL)
            exempt = virtual or access.is_environment(real) or access.may_change(self._policy, real)
            if not exempt and size <= min(_LARGEST_FILE, self._budget):
                self._budget -= size
                access.copy_up(self._policy, link)
        if os.path.islink(link):
            self._kept.add(link)
