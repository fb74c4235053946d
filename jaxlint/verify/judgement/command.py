"""JAX904: what is reported when the `--run` command fails."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence

from jaxlint.diagnostics import Finding
from jaxlint.verify.execution.journals import interrupted
from jaxlint.verify.execution.trial import Trial
from jaxlint.verify.places import Places
from jaxlint.verify.worker.protocol import COMMAND, Event, Line, summary


def note(trial: Trial) -> str:
    """A line on how the command went; empty if it went well."""
    lost = trial.lost_command
    if lost and lost["busy"]:
        return "the command was stopped, as its calls showed nothing new (see --verify-timeout)"
    if lost:
        return f"the command {lost['reason']}"
    called = any(e["task"] == COMMAND and e["kind"] == "enter" for e in trial.events)
    return "" if called else "the command called none of the project's jitted functions"


def failures(
    trial: Trial,
    command: str,
    places: Places,
    files: Sequence[str],
    reported: Callable[[Line], bool],
) -> list[Finding]:
    """One finding for each exception that made it fail, unless its line has an error already."""
    lost = trial.lost_command
    if lost is None or lost["busy"]:
        return []
    advice = "repair that, or give --run a command that passes"
    causes = [] if lost["timed_out"] else list(_causes(trial.events))
    findings = []
    for event in causes:
        fault = event["fault"]
        span, trace = places.way(fault, _script(command, places, files))
        if not (fault["frames"] and reported(fault["frames"][-1][:2])):
            said = "; ".join(filter(None, [summary(fault), event.get("blocked")]))
            raises = "" if fault["type"] == "SystemExit" else fault["type"]
            message = f"the command failed: {said}"
            findings.append(
                Finding("JAX904", "error", message, span, trace, "stopped here", advice, raises)
            )
    if not causes:
        running = interrupted(trial.events, trial.events.index(lost))
        span = places.span(running["line"] if running else _script(command, places, files))
        where = f" while calling `{running['name']}`" if running else ""
        printed = f": {lost['output']}" if lost["output"] and not lost["timed_out"] else ""
        blocked = f"; {lost['blocked']}" if "blocked" in lost else ""
        message = f"the command {lost['reason']}{where}{printed}{blocked}"
        findings.append(Finding("JAX904", "error", message, span, help=advice))
    # It is reported even in a file that `exclude` covers.
    return [finding._replace(anchors=(finding.span,)) for finding in findings]


def _causes(events: Sequence[Event]) -> Iterator[Event]:
    """Exceptions that nothing caught; failing those, the last one that led to an exit."""
    own = [event for event in events if event["task"] == COMMAND and "fault" in event]
    calls = [e for e in own if e["kind"] == "call" and not e.get("eager")]
    uncaught = [e for e in own if e["kind"] == "fault" or (e in calls and "caught" not in e)]
    exits = [event for event in own if event["kind"] == "exit"]
    yield from uncaught or exits[-1:]


def _script(command: str, places: Places, files: Sequence[str]) -> Line:
    """Where a failure goes that has no line: the top of the file that the command names."""
    named = [os.path.abspath(word) for word in re.findall(r"[^\s'\";&|=]+\.py\b", command)]
    inside = [path for path in named if path.startswith(places.root) and os.path.isfile(path)]
    return places.file([*inside, *files][0]), 1
