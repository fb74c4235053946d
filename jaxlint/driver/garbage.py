"""Frees the cycles that analyses leave behind, and the trees of files' earlier versions."""

from __future__ import annotations

import gc
import sys

# A collection walks all that is alive, so one is due only when memory has grown by this much.
_GROWTH = 1.25
_YOUNG_OBJECTS = 500_000


def collect_young() -> None:
    """Between analyses, while Python's collector is paused, and once enough has piled up."""
    if not gc.isenabled() and gc.get_count()[0] > _YOUNG_OBJECTS:
        gc.collect(0)


class Garbage:
    """A linter pauses Python's collector and resets its counts, so that it never runs unasked."""

    def __init__(self) -> None:
        self._alive = sys.getallocatedblocks()

    def collect_if_due(self) -> None:
        if sys.getallocatedblocks() > self._alive * _GROWTH:
            gc.collect()
            self._alive = sys.getallocatedblocks()
