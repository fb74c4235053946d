"""Maps a function over batches in a pool of processes, none of which outlives this one."""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

from jaxlint import interrupts

Batch = TypeVar("Batch")
Result = TypeVar("Result")

# A forked worker starts with the files that have been read. Only Linux forks safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
# In a worker: the function, which keeps what it has parsed from one batch to the next.
_work: Callable[[Any], Any]


def map_in_pool(
    work: Callable[[Batch], Result],
    batches: Sequence[Batch],
    workers: int,
    deliver: Callable[[Result], None],
) -> None:
    """Deliver the results in order. They stop short if the pool cannot start, or a worker dies."""
    context = multiprocessing.get_context(START_METHOD)
    with contextlib.suppress(OSError, NotImplementedError, BrokenExecutor):
        pool = ProcessPoolExecutor(workers, context, _start, (work,))
        is_done = False
        try:
            with interrupts.deferred():
                futures = [pool.submit(_run, batch) for batch in batches]
            for future in futures:
                deliver(future.result())
            is_done = True
        finally:
            with interrupts.deferred():
                workers_left = multiprocessing.active_children()
                for child in workers_left:
                    child.kill()
                for child in workers_left:
                    child.join()
                # The pool waits forever for the rest of a result whose writer was killed.
                pool.shutdown(wait=is_done)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(batch: Any) -> Any:
    return _work(batch)
