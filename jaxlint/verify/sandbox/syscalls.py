"""Linux: the system calls that change a file or reach another machine, and their seccomp filter."""

from __future__ import annotations

import errno
import os
from typing import Any, Literal, NamedTuple

Effect = Literal["open", "create", "remove", "replace", "modify", "look up"]


class Operand(NamedTuple):
    """A file that a call acts on, by the positions of the call's arguments."""

    effect: Effect
    # The file's own descriptor, or the dirfd that `name` is relative to.
    descriptor: int | None
    name: int | None
    follows_links: bool = False
    # For "open", the `O_` flags; otherwise the `AT_` flags, such as `AT_SYMLINK_NOFOLLOW`.
    flags: int | None = None


def _attributes(*names: str) -> dict[str, tuple[Operand, ...]]:
    """Calls that come in three forms, as `chown`, `lchown` and `fchown` do."""
    forms = {
        "": Operand("modify", None, 0, True),
        "l": Operand("modify", None, 0),
        "f": Operand("modify", 0, None),
    }
    return {prefix + name: (operand,) for name in names for prefix, operand in forms.items()}


FILE_CALLS: dict[str, tuple[Operand, ...]] = {
    "open": (Operand("open", None, 0, True, 1),),
    "openat": (Operand("open", 0, 1, True, 2),),
    "creat": (Operand("open", None, 0, True),),
    **dict.fromkeys(("mkdir", "mknod"), (Operand("create", None, 0),)),
    **dict.fromkeys(("mkdirat", "mknodat"), (Operand("create", 0, 1),)),
    "symlink": (Operand("create", None, 1),),
    "symlinkat": (Operand("create", 1, 2),),
    # A hard link to a file is a way to write to it.
    "link": (Operand("modify", None, 0, True), Operand("create", None, 1)),
    "linkat": (Operand("modify", 0, 1, True), Operand("create", 2, 3)),
    **dict.fromkeys(("unlink", "rmdir"), (Operand("remove", None, 0),)),
    "unlinkat": (Operand("remove", 0, 1),),
    "rename": (Operand("remove", None, 0), Operand("replace", None, 1)),
    **dict.fromkeys(("renameat", "renameat2"), (Operand("remove", 0, 1), Operand("replace", 2, 3))),
    **dict.fromkeys(("truncate", "chmod", "utime", "utimes"), (Operand("modify", None, 0, True),)),
    "fchmod": (Operand("modify", 0, None),),
    **dict.fromkeys(("fchmodat", "futimesat"), (Operand("modify", 0, 1, True),)),
    "utimensat": (Operand("modify", 0, 1, True, 3),),
    "fchownat": (Operand("modify", 0, 1, True, 4),),
    **_attributes("chown", "setxattr", "removexattr"),
}
# Calls that change nothing, but would show that a stand-in is a symlink. One that has flags is
# intercepted only with `AT_SYMLINK_NOFOLLOW`.
LOOKUP_CALLS = {
    **dict.fromkeys(("lstat", "readlink", "chdir"), Operand("look up", None, 0)),
    "readlinkat": Operand("look up", 0, 1),
    "newfstatat": Operand("look up", 0, 1, flags=3),
    "statx": Operand("look up", 0, 1, flags=2),
}
AT_SYMLINK_NOFOLLOW, AT_REMOVEDIR = 0x100, 0x200
# The position of each call's address, which its length follows.
ADDRESS_CALLS = {"connect": 1, "bind": 1, "sendto": 4}
WRITING = (os.O_WRONLY, os.O_RDWR, os.O_CREAT, os.O_TRUNC)
# Newer calls that would bypass the broker. They get ENOSYS, so programs fall back to the above:
# io_uring_setup, openat2, fchmodat2, setxattrat, removexattrat and file_setattr.
_SUPERFLUOUS = (425, 437, 452, 463, 466, 469)
# The ioctls behind `chattr`, which work on a read-only descriptor.
_SET_FLAGS = (0x40086602, 0x401C5820)


def load_filter(*, network: bool) -> tuple[Any, dict[int, str]]:
    """Send these calls, by this thread and its descendants, to seccomp's user notification.

    Returns the filter, which receives them, and their names by number. Raises `OSError` if this
    machine cannot do that.
    """
    try:
        import pyseccomp as seccomp
    except RuntimeError:
        raise OSError("libseccomp is not installed") from None

    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    names = [*FILE_CALLS, *LOOKUP_CALLS, *(() if network else ("socket", "listen", *ADDRESS_CALLS))]
    numbers = {seccomp.resolve_syscall(seccomp.Arch.NATIVE, name): name for name in names}
    selecting = {"open": (*WRITING, os.O_DIRECTORY), "look up": (AT_SYMLINK_NOFOLLOW,)}
    try:
        for number, name in numbers.items():
            first = FILE_CALLS[name][0] if name in FILE_CALLS else LOOKUP_CALLS.get(name)
            if first and first.effect in selecting and first.flags is not None:
                for bit in selecting[first.effect]:
                    wanted = seccomp.Arg(first.flags, seccomp.MASKED_EQ, bit, bit)
                    rules.add_rule(seccomp.NOTIFY, number, wanted)
            elif name == "sendto":
                addressed = seccomp.Arg(ADDRESS_CALLS[name], seccomp.NE, 0)
                rules.add_rule(seccomp.NOTIFY, number, addressed)
            else:
                rules.add_rule(seccomp.NOTIFY, number)
        for number in _SUPERFLUOUS:
            rules.add_rule(seccomp.ERRNO(errno.ENOSYS), number)
        for request in _SET_FLAGS:
            matching = seccomp.Arg(1, seccomp.MASKED_EQ, 0xFFFFFFFF, request)
            rules.add_rule(seccomp.ERRNO(errno.EPERM), "ioctl", matching)
        rules.load()
    except OSError as error:
        raise OSError(f"seccomp's notifications are not available: {error.strerror}") from None
    return rules, numbers
