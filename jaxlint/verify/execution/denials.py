"""Attributes an exception or a crash to the sandbox denial that caused it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from jaxlint.verify.execution import permissions
from jaxlint.verify.worker.protocol import Event

# Error messages that suggest a denial without naming the file or the address.
_REFUSED_WRITE = re.compile(
    r"permission|not permitted|read-?only|(unable to|cannot|could not) (open|create|write)"
    r"|CalledProcessError",
    re.IGNORECASE,
)
_REFUSED_NETWORK = re.compile(
    r"permission|name resolution|resolve|gaierror|connect|URLError|CalledProcessError",
    re.IGNORECASE,
)


def attribute(events: Sequence[Event], output: str, environments: Sequence[str]) -> list[Event]:
    """Drop the "denied" events, and set `blocked` on each failure that one of them caused.

    Programs recover from many denials, so one counts only if the error message matches it.
    """
    denied = [event for event in events if event["kind"] == "denied"]
    rest = [event for event in events if event["kind"] != "denied"]
    for event in rest:
        fault = event.get("fault")
        if fault and fault["cause"] != "tracing":
            words = f"{fault['type']} {fault['explanation']}"
        elif event["kind"] == "lost" and not event["timed_out"]:
            words = "\n".join(output.strip().splitlines()[-8:])
        else:
            continue
        until = event.get("time", float("inf"))
        earlier = [other["denial"] for other in reversed(denied) if other["time"] <= until]
        named = [d for d in earlier if "path" in d and _names(words, d["path"])]
        fitting = [
            denial
            for denial in earlier
            if (_REFUSED_NETWORK if "address" in denial else _REFUSED_WRITE).search(words)
        ]
        for denial in (named or fitting)[:1]:
            event["denial"] = denial
            event["blocked"] = permissions.explain(denial, environments)
            if fault:
                fault["cause"] = "machine"
    return rest


def _names(words: str, path: str) -> bool:
    return re.search(rf"[/\\'\" ]{re.escape(os.path.basename(path))}(?![\w.-])", words) is not None
