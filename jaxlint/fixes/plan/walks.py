"""Keeps planning bounded: a walk meets each thing once, and each fix has a budget of steps."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)

STEPS = 200_000


class Exhausted(Exception):
    """The budget is spent, so whatever was being shown is not shown."""


class Budget:
    """A step is one look at a node or at a value. Time is not read, so results are repeatable."""

    def __init__(self) -> None:
        self._left = STEPS

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise Exhausted


def closure(
    starts: Iterable[Vertex], onward: Callable[[Vertex], Iterable[Vertex]]
) -> Iterator[Vertex]:
    """The starts and all that they lead to, depth first, each once."""
    pending, done = [*starts][::-1], set()
    while pending:
        vertex = pending.pop()
        if vertex not in done:
            done.add(vertex)
            yield vertex
            pending += [*onward(vertex)][::-1]
