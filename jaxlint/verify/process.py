"""Run the user's interpreter or command, under a time limit, and leave no process behind."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import IO, NamedTuple, NoReturn

from jaxlint.diagnostics import JaxlintError
from jaxlint.verify.journals import Journals
from jaxlint.verify.worker.protocol import Event

_TAIL = 4096
# Even with steady progress, a process gets no more than this many time limits.
_MOST_LIMITS = 100
_PROBE = (
    "import importlib.util as u, sys;"
    "sys.exit(3 if sys.version_info < (3, 10) else 0 if u.find_spec('jax') else 4)"
)


class Ending(NamedTuple):
    events: list[Event]
    # None: it was stopped at the time limit.
    status: int | None
    # The last line that it printed.
    output: str

    def describe(self, timeout: float) -> str:
        if self.status is None:
            return f"timed out after {timeout:g} s without progress (see --verify-timeout)"
        # A shell reports a signal as 128 and its number.
        number = -self.status if self.status < 0 else self.status - 128
        if number in set(signal.Signals):
            return f"crashed with {signal.Signals(number).name} ({signal.strsignal(number)})"
        return f"exited with status {self.status}"


def no_jax(python: str, cause: str = "has no JAX") -> JaxlintError:
    return JaxlintError(
        f"--verify: {python} {cause}; install JAX there (`{python} -m pip install jax`),"
        " or name the interpreter that has it with --python"
    )


def check_interpreter(python: str, folder: str) -> None:
    try:
        done = subprocess.run(
            [python, "-c", _PROBE],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise JaxlintError(f"--verify: cannot run {python}: {error}") from None
    if done.returncode == 4:
        raise no_jax(python)
    if done.returncode:
        raise JaxlintError(
            f"--verify: {python} is not Python 3.10 or newer; name one with --python"
        )


def run(
    command: list[str] | str,
    *,
    cwd: str,
    env: Mapping[str, str],
    journals: str,
    timeout: float,
    on_event: Callable[[Event], None],
) -> Ending:
    """Run until the process ends, or writes nothing to its journals for `timeout` seconds."""
    reader = Journals(journals, on_event)
    tail = bytearray()
    ended = threading.Event()
    process = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )

    def wait() -> None:
        process.wait()
        ended.set()

    drain = threading.Thread(target=_drain, args=(process.stdout, tail), daemon=True)
    try:
        drain.start()
        threading.Thread(target=wait, daemon=True).start()
        started = progressed = time.monotonic()
        while not ended.wait(0.1):
            now = time.monotonic()
            if reader.read():
                progressed = now
            if now - progressed > timeout or now - started > _MOST_LIMITS * timeout:
                break
        status = process.returncode
    finally:
        _kill(process)
    drain.join(1)
    reader.read()
    last = tail.decode(errors="replace").strip().rpartition("\n")[2]
    return Ending(reader.events(), status, "".join(filter(str.isprintable, last))[:200])


def _drain(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while chunk := stream.read(1 << 16):
            tail[:] = (tail + chunk)[-_TAIL:]


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End the process and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Make `kill` and a closed terminal run the clean-up that Ctrl-C does."""

    def leave(number: int, frame: object) -> NoReturn:
        raise SystemExit(128 + number)

    numbers = [n for n in signal.Signals if n.name in ("SIGTERM", "SIGHUP")]
    numbers = [n for n in numbers if signal.getsignal(n) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    for number in numbers:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
