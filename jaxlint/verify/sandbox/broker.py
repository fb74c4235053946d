"""Linux: the seccomp supervisor thread, which allows or refuses each intercepted system call.

Landlock refuses writes whatever happens here. The broker adds what Landlock has no rule for:
`chmod`, `chown` and `utime`, a protected folder within a writable one, and network addresses. It
also does the mirror's copy-on-write, and logs the path of each denial.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import ipaddress
import os
import re
import shutil
import socket
import sys
from collections.abc import Callable, Sequence
from typing import Any

from jaxlint.verify.sandbox import devices, syscalls
from jaxlint.verify.sandbox.stand_ins import StandIns
from jaxlint.verify.sandbox.syscalls import Operand
from jaxlint.verify.worker import access
from jaxlint.verify.worker.access import Policy, beneath
from jaxlint.verify.worker.protocol import Denial

_CONTINUE = 1
_AT_FDCWD = -100
_PATH_MAX = 4096
_AF_NETLINK = 16
_SOCKET_TYPE = 0xF
# Paths that resolve differently in each process.
_OWN = re.compile(r"^/proc/(self|thread-self)(?=/)|^/dev(?=/fd/)")
# What `/dev/stdout` or `/dev/fd/N` resolves to when it is no file on disk.
_STREAM = re.compile(r"/proc/\d+/fd/(pipe|socket):\[\d+\]")
_STREAMS = {"/dev/stdin": "/dev/fd/0", "/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}


class Broker:
    def __init__(self, policy: Policy, on_denial: Callable[[Denial], None]) -> None:
        self._policy, self._on_denial = policy, on_denial
        self._devices = devices.writable()
        # The entries of the shared-memory folder that confined code has made.
        self._shared: set[str] = set()
        self._stand_ins = StandIns(policy)
        # Sockets that are bound to an address which other machines can reach, with that address.
        self._exposed: dict[str, Denial] = {}

    def serve(self, rules: Any, names: dict[int, str]) -> None:
        """Answer seccomp notifications for as long as this process lives."""
        from pyseccomp import NotificationResponse

        while True:
            # A caller may be killed, or take a signal, at any point.
            with contextlib.suppress(OSError):
                call = rules.receive_notify()
                error = self._judge(call.pid, names[call.syscall], call.syscall_args)
                flags = 0 if error else _CONTINUE
                rules.respond_notify(NotificationResponse(-error, flags, call.id, 0))

    def clean_up(self) -> None:
        for path in self._shared:
            shutil.rmtree(path, ignore_errors=True)
            with contextlib.suppress(OSError):
                os.unlink(path)

    def _judge(self, pid: int, name: str, arguments: Sequence[int]) -> int:
        """The errno that a system call is to fail with, or 0 to let the kernel run it."""
        try:
            if self._look_up(pid, name, arguments):
                return 0
            if name == "socket":
                denial = _denied_socket(*arguments[:2])
            elif name == "listen":
                denial = self._exposed.get(_descriptor(pid, arguments[0]))
            elif name in syscalls.ADDRESS_CALLS:
                address, length = arguments[syscalls.ADDRESS_CALLS[name] :][:2]
                denial = self._denied_address(pid, name, _read(pid, address, min(length, 128)))
                # Programs find a free port by binding to one. Only listening there is refused.
                if name == "bind" and denial and "address" in denial:
                    self._exposed[_descriptor(pid, arguments[0])], denial = denial, None
            else:
                operands = syscalls.FILE_CALLS[name]
                denials = (self._denied_file(pid, operand, arguments) for operand in operands)
                denial = next(filter(None, denials), None)
            if denial:
                self._on_denial(denial)
        except OSError as error:
            return error.errno or errno.EACCES
        except Exception:
            # Every caller would hang if this thread ended.
            return errno.EACCES
        return errno.EACCES if denial else 0

    def _look_up(self, pid: int, name: str, arguments: Sequence[int]) -> bool:
        """Copy up the stand-ins that a call would notice. Returns whether the call only reads."""
        operand, reads, listing = syscalls.LOOKUP_CALLS.get(name), True, False
        if name in ("open", "openat"):
            (opened,) = syscalls.FILE_CALLS[name]
            flags = arguments[opened.flags or 0]
            operand = opened if flags & os.O_DIRECTORY else None
            reads = listing = not any(flags & bit for bit in syscalls.WRITING)
        elif name == "rmdir" or (name == "unlinkat" and arguments[2] & syscalls.AT_REMOVEDIR):
            (operand,), reads = syscalls.FILE_CALLS[name], False
        if operand is None:
            return False
        with contextlib.suppress(OSError):
            path = _path(pid, operand, arguments)
            self._stand_ins.before_lookup(path, listing=listing, readlink="readlink" in name)
        return reads

    def _denied_file(self, pid: int, operand: Operand, arguments: Sequence[int]) -> Denial | None:
        path, follow = _path(pid, operand, arguments), operand.follows_links
        flags = 0 if operand.flags is None else arguments[operand.flags]
        effect, truncate = operand.effect, False
        if effect == "open":
            flags = os.O_CREAT | os.O_TRUNC if operand.flags is None else flags
            follow, truncate = not flags & (os.O_NOFOLLOW | os.O_EXCL), bool(flags & os.O_TRUNC)
        elif flags & syscalls.AT_SYMLINK_NOFOLLOW:
            follow = False
        real = access.resolve(path, follow=follow)
        # Programs rely on EEXIST and ENOENT, as `makedirs` does, so these come before EACCES.
        if os.path.lexists(real):
            if effect == "create":
                raise FileExistsError(errno.EEXIST, "")
        elif effect in ("remove", "modify") or (effect == "open" and not flags & os.O_CREAT):
            return None
        elif not os.path.isdir(os.path.dirname(real)):
            raise FileNotFoundError(errno.ENOENT, "")
        if effect == "open" and self._is_special(real):
            return None
        # Python ignores a failure to write bytecode, so that is neither copied up nor logged.
        if "__pycache__" in real.split(os.sep) and not access.may_change(self._policy, real):
            raise PermissionError(errno.EACCES, "")
        real = access.divert(self._policy, path, follow=follow, truncate=truncate)
        if effect in ("remove", "replace") and os.path.lexists(real):
            shared = beneath(real, devices.SHARED_MEMORY) and self._may_change(real)
            allowed = shared or access.may_remove(self._policy, real)
            return None if allowed else {"path": real, "removal": True}
        return None if self._may_change(real) else {"path": real}

    def _is_special(self, real: str) -> bool:
        if devices.names_a_thread(real) or _STREAM.fullmatch(real):
            return True
        return any(beneath(real, path) for path in self._devices)

    def _may_change(self, real: str) -> bool:
        if access.may_change(self._policy, real):
            return True
        if real == devices.SHARED_MEMORY or not beneath(real, devices.SHARED_MEMORY):
            return False
        name = os.path.relpath(real, devices.SHARED_MEMORY).partition(os.sep)[0]
        entry = os.path.join(devices.SHARED_MEMORY, name)
        if not os.path.lexists(entry):
            self._shared.add(entry)
        return entry in self._shared

    def _denied_address(self, pid: int, call: str, address: bytes) -> Denial | None:
        """Sandboxed processes may connect to each other, as multi-GPU jobs do over loopback."""
        family = int.from_bytes(address[:2], sys.byteorder)
        if family == socket.AF_UNIX:
            name = os.fsdecode(address[2:].partition(b"\0")[0])
            real = os.path.realpath(os.path.join(f"/proc/{pid}/cwd", name))
            if not name or self._may_change(real):
                return None
            if call == "bind":
                return {"path": real}
            driver = any(beneath(real, folder) for folder in devices.DRIVER_SOCKETS)
            return None if driver or not os.path.exists(real) else {"address": real}
        if family not in (socket.AF_INET, socket.AF_INET6):
            return None
        host = ipaddress.ip_address(address[4:8] if family == socket.AF_INET else address[8:24])
        host, port = getattr(host, "ipv4_mapped", None) or host, int.from_bytes(address[2:4])
        if host.is_loopback and (call == "bind" or _is_our_port(str(host), port)):
            return None
        return {"address": f"{host} port {port}"}


def _denied_socket(family: int, kind: int) -> Denial | None:
    """UDP and raw sockets can send without `connect`, so creating one is refused."""
    stream = family in (socket.AF_INET, socket.AF_INET6) and kind & _SOCKET_TYPE == 1
    return None if stream or family in (socket.AF_UNIX, _AF_NETLINK) else {"address": ""}


def _is_our_port(host: str, port: int) -> bool:
    import psutil

    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            for connection in process.net_connections("tcp"):
                if connection.status == psutil.CONN_LISTEN and connection.laddr == (host, port):
                    return True
    return False


def _path(pid: int, operand: Operand, arguments: Sequence[int]) -> str:
    """A call's path argument, made absolute from the caller's working directory or dirfd."""
    pointer = 0 if operand.name is None else arguments[operand.name]
    name = os.fsdecode(_read(pid, pointer, _PATH_MAX).partition(b"\0")[0]) if pointer else ""
    if os.path.isabs(name):
        return _OWN.sub(f"/proc/{pid}", _STREAMS.get(name, name))
    number = _AT_FDCWD if operand.descriptor is None else arguments[operand.descriptor]
    start = _descriptor(pid, number)
    # A pipe or a socket has no path, so this gives it one that does not exist.
    start = os.path.join(f"/proc/{pid}/fd", start)
    return os.path.join(start, name) if name else start


def _descriptor(pid: int, argument: int) -> str:
    """What a process has open under a file descriptor: a path, or a name such as `socket:[7]`."""
    number = ctypes.c_int(argument).value
    return os.readlink(f"/proc/{pid}/cwd" if number == _AT_FDCWD else f"/proc/{pid}/fd/{number}")


def _read(pid: int, address: int, length: int) -> bytes:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, length, address)
    finally:
        os.close(memory)
