"""Says where a verification is: which module, how many functions, and for how long."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from jaxlint.verify.worker.protocol import Event, Line


class Progress:
    """`show` is called often, and decides for itself how much of that to display."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show, self._started = show, time.monotonic()
        self._expected = 0
        self._compiled: set[tuple[str, Line]] = set()
        self._step = self._function = ""

    def expect(self, functions: int) -> None:
        """A round begins, which is to compile so many functions."""
        self._expected, self._compiled = functions, set()

    def step(self, label: str) -> None:
        self._step, self._function = label, ""
        self.update([])

    def update(self, news: Sequence[Event]) -> None:
        for event in news:
            if event["kind"] == "enter":
                self._function = f": {event['function']['name']}"
            elif event["kind"] == "compiled":
                functions = [event["function"], *event["inner"]]
                self._compiled.update((f["name"], f["line"]) for f in functions)
        done = len(self._compiled)
        count = f"{done} of {max(done, self._expected)} functions compiled"
        seconds = time.monotonic() - self._started
        self._show(f"verifying, {seconds:.0f} s, {count}: {self._step}{self._function}")
