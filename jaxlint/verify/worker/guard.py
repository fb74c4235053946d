"""An audit hook (PEP 578) that applies the policy to Python's calls, where there is no broker.

On macOS the operating system refuses, and this only copies on write and names what is refused.
Where nothing confines the code, this is all that there is: it cannot stop a C library.
"""

from __future__ import annotations

import errno
import os
import sys
import threading
from typing import Any, NoReturn

from . import access, journal
from .journal import job
from .protocol import Denial

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
# Audit events, with the positions of each path that they change and of the folder it counts from.
_ENTRIES = {
    **dict.fromkeys(("os.remove", "os.rmdir"), ((0, 1),)),
    "os.mkdir": ((0, 2),),
    "os.rename": ((0, 2), (1, 3)),
    "os.symlink": ((1, 2),),
    "os.link": ((0, 2), (1, 3)),
    "shutil.rmtree": ((0, 1),),
}
_REMOVING = ("os.remove", "os.rmdir", "os.rename", "shutil.rmtree")
# Those that change the file which their first argument leads to.
_CONTENTS = (
    *("os.truncate", "os.chmod", "os.chown", "os.chflags", "os.utime"),
    *("os.setxattr", "os.removexattr", "sqlite3.connect"),
)
_NETWORK = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")
_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_thread = threading.local()


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        if arguments[2] & _WRITING:
            _check(arguments[0], follow=True, truncate=bool(arguments[2] & os.O_TRUNC))
    elif event in _ENTRIES:
        for path, folder in _ENTRIES[event]:
            # What is relative to an open folder was checked when `rmtree` was given that folder.
            if arguments[folder:][:1] in ((), (None,), (-1,)):
                _check(arguments[path], follow=False, event=event)
    elif event in _CONTENTS:
        _check(arguments[0], follow=True)
    elif job["policy"]["network"]:
        return
    elif event in _NETWORK:
        address = arguments[1 if event.endswith(("connect", "sendto")) else 0]
        if not (isinstance(address, str) and access.may_change(job["policy"], address)):
            _refuse({"address": str(address)})
    # Libraries start subprocesses to probe the machine, so only the project's are refused.
    elif event in _PROGRAMS and not job["confined"] and _started_by_the_project():
        _refuse({"program": str(arguments[0])})


def _started_by_the_project() -> bool:
    frame: Any = sys._getframe(2)
    while frame and frame.f_globals.get("__name__") in ("subprocess", "os"):
        frame = frame.f_back
    return bool(frame and journal.project_file(frame.f_code.co_filename))


def _check(name: Any, *, follow: bool, truncate: bool = False, event: str = "") -> None:
    if isinstance(name, int) or getattr(_thread, "diverting", False):
        return
    path = os.path.join(os.getcwd(), os.fsdecode(name))
    if name == os.devnull or (event == "os.mkdir" and os.path.lexists(path)):
        return
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        return
    _thread.diverting = True
    try:
        if "__pycache__" in path.split(os.sep):
            real = access.resolve(path, follow=follow)
        else:
            real = access.divert(job["policy"], path, follow=follow, truncate=truncate)
    finally:
        _thread.diverting = False
    if event in _REMOVING and os.path.lexists(real) and not access.may_remove(job["policy"], real):
        _refuse({"path": real, "removal": True})
    if not access.may_change(job["policy"], real):
        _refuse({"path": real})


def _refuse(denial: Denial) -> NoReturn:
    what = str(next(iter(denial.values())))
    if "__pycache__" not in what:
        journal.emit({"kind": "denied", "denial": denial})
    raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), what)
