"""Pair each call made with jit on with the same call of the original, and compare their results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

from jaxlint.verify.execution.journals import is_uncaught
from jaxlint.verify.execution.trial import Runner
from jaxlint.verify.places import History, Places
from jaxlint.verify.worker.protocol import Event, Fault, Function, Line, counted_as, summary

Key = tuple[str, Line]
Outcome = Literal["same", "different", "unpaired", "uncompared", "raised"]
_TOO_SLOW = "the original is too slow without jit to get that far (see --verify-timeout)"


class Call(NamedTuple):
    """An outermost or a host call of the fixed code, and how it compares with the original's."""

    event: Event
    original: Event | None
    outcome: Outcome
    detail: str
    # The original's lines that this function was seen to run, or to be wrapped or called by.
    lines: set[Line]

    @property
    def was_cut(self) -> bool:
        """The reference run was cut short before it."""
        return self.detail == _TOO_SLOW


def pair(
    jitted: Sequence[Event],
    reference: Sequence[Event],
    runner: Runner,
    places: Places,
    history: History,
) -> list[Call]:
    originals = _numbered(reference)
    keys = {key for _, key, _, _ in originals}
    cut = {event["task"] for event in reference if event["kind"] == "cut"}
    lines: dict[tuple[str, Key, bool], set[Line]] = {}
    found = []
    for (task, key, index, repeat), event in _numbered(jitted).items():
        original = originals.get((task, _counterpart(key, keys, history), index, repeat))
        # A function is traced once, so its later calls run no lines of their own. Those that ran
        # only after the reference was cut short are kept apart, as nothing vouches for them.
        touched = lines.setdefault((task, key, original is None and task in cut), set())
        for function in [event["function"], *event["inner"]]:
            touched |= surroundings(function, places, history)
        touched |= in_original(event["lines"], history)
        touched.update(original["lines"] if original else ())
        found.append((event, original, touched))
    pairs = [
        (original["snapshot"], event["snapshot"])
        for event, original, _ in found
        if original and "snapshot" in original and "snapshot" in event
    ]
    verdicts = dict(zip((new for _, new in pairs), runner.compare(pairs), strict=True))
    calls = []
    for event, original, touched in found:
        verdict, detail = verdicts.get(event.get("snapshot", ""), ("", ""))
        if original and "fault" in original and _is_a_result(original["fault"]):
            verdict, detail = _against_exception(event, original["fault"])
        elif "fault" in event and event["kind"] == "host" and original and "snapshot" in original:
            verdict, detail = "different", f"it raises {summary(event['fault'])}"
        elif "fault" in event:
            verdict, detail = "raised", summary(event["fault"])
        elif verdict == "mutation" and original:
            verdict, detail = _against_mutation(original, history)
        elif verdict == "unpaired":
            detail = "the original was called with other arguments"
        if not verdict or (verdict == "raised" and event["kind"] == "host"):
            verdict, detail = "uncompared", _why_not(event, original, reference)
        calls.append(Call(event, original, cast(Outcome, verdict), detail, touched))
    return calls


def _is_a_result(fault: Fault) -> bool:
    """Whether the original raises because of its data, and not of the fault that is being fixed."""
    return fault["cause"] != "machine" and not fault["repairable"]


def _against_exception(event: Event, expected: Fault) -> tuple[str, str]:
    fault, original = event.get("fault"), f"the original raises {summary(expected)}"
    if fault is None:
        return ("different", f"it returns, and {original}") if "snapshot" in event else ("", "")
    if fault["repairable"] or ("caught" not in event and event["kind"] == "call"):
        return "raised", summary(fault)
    if fault["type"] == expected["type"]:
        return "same", ""
    return "different", f"it raises {fault['type']}, and {original}"


def _against_mutation(original: Event, history: History) -> tuple[str, str]:
    """Only the original changes an argument, which counts if a caller could tell."""
    if original["kind"] == "host":
        return "different", "the original changes an argument in place, and it does not"
    if "mutation" not in original:
        return "same", ""
    seen, cause = original["mutation"], "the original"
    if seen["line"]:
        file, row = seen["line"]
        cause = f"`{history.source(file).lines[row - 1].strip()}` ({file}:{row})"
    return "different", (
        f"{cause} changes an argument in place, which `{seen['reader']}` goes on to use as"
        f" `{seen['expression']}`, and a compiled function changes none"
    )


def in_original(lines: Sequence[Line], history: History) -> set[Line]:
    return {(line[0], row) for line in lines for row in history.original(line)}


def surroundings(function: Function, places: Places, history: History) -> set[Line]:
    """The original's lines that define and wrap a function."""
    extents = [places.header(function["line"]), *map(places.statement, function["wraps"][:1])]
    lines = [(file, row) for file, first, last in extents for row in range(first, last + 1)]
    return in_original(lines, history)


def _numbered(events: Sequence[Event]) -> dict[tuple[str, Key, int, int], Event]:
    """Calls by task, function and number. Each process of a command counts from 0 again."""
    repeats: Counter[tuple[str, Key, int, bool]] = Counter()
    found = {}
    for event in events:
        if event["kind"] in ("call", "host"):
            place = event["task"], (counted_as(event), event["function"]["line"])
            # Calls on tracers and ahead-of-time lowerings have no result, and no number.
            comparable = "snapshot" in event or "fault" in event
            count = repeats[*place, event["index"], comparable]
            repeats[*place, event["index"], comparable] += 1
            found[*place, event["index"], count if comparable else -1 - count] = event
    return found


def _counterpart(key: Key, originals: set[Key], history: History) -> Key:
    name, (file, _) = key
    rows = history.original(key[1])
    near = [
        (min(abs(other[1][1] - row) for row in rows or [rows.start]), other)
        for other in originals
        if other[0] == name and other[1][0] == file
    ]
    return min(near)[1] if near else key


def _why_not(event: Event, original: Event | None, reference: Sequence[Event]) -> str:
    lead = "the original gives no result to compare with"
    if original and "fault" in original:
        return f"{lead}, as it raises with jit disabled too ({summary(original['fault'])})"
    if "snapshot" not in event:
        return "it gave no concrete result to compare"
    if original is None and ("cut", event["task"]) in ((e["kind"], e["task"]) for e in reference):
        return _TOO_SLOW
    for other in reference:
        if other["task"] in (event["task"], event["task"].rpartition(":")[0] + ":"):
            if is_uncaught(other):
                return f"{lead}, as it stops earlier ({summary(other['fault'])})"
            if other["kind"] == "lost":
                return f"{lead}, as it {other['reason']}"
    return f"{lead}, as it does not make this call"
