"""Linux: have the kernel refuse writes outside the policy's folders, and signals to outsiders."""

from __future__ import annotations

import os

from py_landlock import AccessFs, Landlock, LandlockError

from jaxlint.verify.sandbox import devices
from jaxlint.verify.worker.access import Policy

_READ = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV
_EVERYTHING = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)


def restrict(policy: Policy) -> None:
    """Restrict this thread and its descendants. Raises `OSError` if the kernel has no Landlock."""
    allowed = [path for path, writable in policy["paths"].items() if writable]
    try:
        # The broker judges addresses, where Landlock knows only ports.
        rules = Landlock(strict=False).allow_all_network()
        rules.add_path_rule(os.sep, access=_READ)
        # CUDA writes `/proc/PID/task/TID/comm`. The broker refuses the rest of `/proc`.
        rules.add_path_rule("/proc", *devices.writable(), access=_WRITE)
        for path in filter(os.path.exists, [*allowed, devices.SHARED_MEMORY]):
            rules.add_path_rule(path, access=_EVERYTHING if os.path.isdir(path) else _WRITE)
        rules.apply()
    except LandlockError as error:
        raise OSError(f"Landlock is not available: {error}") from None
