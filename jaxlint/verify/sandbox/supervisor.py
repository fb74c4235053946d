"""The supervisor process: starts the user's code in the sandbox, and kills its process tree.

It reads a `Launch` as one line of standard input. A second line tells it to stop. If the input
ends without one, jaxlint has been killed, and the supervisor removes the scratch folder too.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from typing import Any, NoReturn, TypedDict

from jaxlint.verify.sandbox import scratch, seatbelt
from jaxlint.verify.worker.access import Policy
from jaxlint.verify.worker.protocol import JOB, Denial, Event

_SET_CHILD_SUBREAPER = 36
# What a shell reports for a program that it cannot start.
CANNOT_START = 126


class Launch(TypedDict):
    command: list[str] | str
    cwd: str
    env: dict[str, str]
    policy: Policy
    # Start nothing unless the whole policy is enforced.
    strict: bool
    # The file that takes the supervisor's events.
    journal: str
    scratch: str


class _Supervisor:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        # Whichever comes first: an exit status, or the end of standard input, as None.
        self.endings: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        self.filters: queue.SimpleQueue[tuple[Any, dict[int, str]]] = queue.SimpleQueue()
        self.started = threading.Event()
        self.child: subprocess.Popen[bytes] | None = None
        self.journal = os.open(launch["journal"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.denied: list[Denial] = []

    def emit(self, event: Event) -> None:
        os.write(self.journal, json.dumps({**event, "time": time.time()}).encode() + b"\n")

    def on_denial(self, denial: Denial) -> None:
        if denial not in self.denied:
            self.denied = [*self.denied[-15:], denial]
            self.emit({"kind": "denied", "denial": denial})

    def confine(self) -> tuple[list[str] | str, list[str]]:
        """Sandbox this thread. Returns the command to start, and why any mechanism is missing."""
        command, policy = self.launch["command"], self.launch["policy"]
        lacking = []
        if sys.platform == "linux":
            from jaxlint.verify.sandbox import landlock, syscalls

            try:
                self.filters.put(syscalls.load_filter(network=policy["network"]))
            except OSError as error:
                lacking.append(str(error))
            try:
                landlock.restrict(policy)
            except OSError as error:
                lacking.append(str(error))
        elif sys.platform == "darwin":
            words = ["/bin/sh", "-c", command] if isinstance(command, str) else command
            try:
                command = seatbelt.wrap(words, policy) if self.launch["strict"] else command
            except OSError as error:
                lacking.append(str(error))
        else:
            lacking.append("this operating system has no means that jaxlint can use")
        return command, lacking

    def run_child(self) -> None:
        """Landlock and seccomp apply per thread: this one is sandboxed, and the broker's is not."""
        status = CANNOT_START
        try:
            # Not left to `Popen`: before Python 3.11.5 it holds the GIL while its child changes
            # folder, so the broker could never answer that call.
            os.chdir(self.launch["cwd"])
            command, lacking = self.confine()
            if lacking and self.launch["strict"]:
                self.emit({"kind": "unconfined", "reason": "; ".join(lacking)})
                return
            self.child = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                env=self.launch["env"],
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )
            self.started.set()
            status = _wait(self.child)
        except OSError as error:
            print(error, file=sys.stderr)
        finally:
            self.started.set()
            self.endings.put(status)

    def end_descendants(self) -> None:
        """Kill the tree. Orphans are found as a subreaper on Linux, else by their environment."""
        if self.child is None:
            return
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.child.pid, signal.SIGKILL)
        if sys.platform == "linux" and not _has_children():
            return
        import psutil

        mark = self.launch["env"].get(JOB)
        while True:
            left = psutil.Process().children(recursive=True)
            if sys.platform != "linux" and mark:
                everyone = psutil.process_iter(["environ"])
                left += [p for p in everyone if (p.info["environ"] or {}).get(JOB) == mark]
            killed = []
            for process in left:
                with contextlib.suppress(psutil.Error):
                    process.kill()
                    killed.append(process)
            if not killed or len(psutil.wait_procs(killed, timeout=10)[0]) == 0:
                return


def _wait(child: subprocess.Popen[bytes]) -> int:
    """The child's status, as a shell gives it. Orphans that end meanwhile are reaped."""
    if sys.platform == "win32":
        return child.wait()
    while True:
        pid, status = os.wait()
        if pid == child.pid:
            code = os.waitstatus_to_exitcode(status)
            return 128 - code if code < 0 else code


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def main() -> NoReturn:
    launch: Launch = json.loads(sys.stdin.readline())
    supervisor = _Supervisor(launch)
    abandoned = threading.Event()

    def listen() -> None:
        if not sys.stdin.readline():
            abandoned.set()
        supervisor.endings.put(None)

    signal.signal(signal.SIGTERM, lambda *_: supervisor.endings.put(None))
    with contextlib.ExitStack() as stack:
        tasks = [listen, supervisor.run_child]
        if sys.platform == "linux":
            from jaxlint.verify.sandbox.broker import Broker

            ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            broker = Broker(launch["policy"], supervisor.on_denial)
            tasks.append(lambda: broker.serve(*supervisor.filters.get()))
            stack.callback(broker.clean_up)
        for task in tasks:
            threading.Thread(target=task, daemon=True).start()
        supervisor.started.wait()
        status = supervisor.endings.get()
        supervisor.end_descendants()
    if abandoned.is_set():
        os.chdir(os.sep)
        scratch.remove(launch["scratch"])
    os._exit(128 + signal.SIGTERM if status is None else status)
