"""Finds what makes a result differ: one of the fixes, jit itself, or nondeterminism.

Each suspected fix is applied alone and run with jit disabled, like the original. One that changes
the result there is the cause. If none does, the cause is that the function is now compiled.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from jaxlint.verify.judgement.pairing import Call
from jaxlint.verify.judgement.proof import Refusal, Repair
from jaxlint.verify.worker.protocol import counted_as

# Each takes a run of the program. Beyond this many, all the suspects are held back.
MOST_SUSPECTS = 8


def without_noise(calls: list[Call], repeated: Callable[[], Sequence[Call]]) -> list[Call]:
    """Discount host calls that differ between two runs of the original, which `repeated` makes."""
    if not any(call.outcome == "different" and call.event["kind"] == "host" for call in calls):
        return calls
    noisy = _differing(repeated())
    detail = "the original returns something else each time that it is run"
    return [
        call._replace(outcome="uncompared", detail=detail)
        if call.event["kind"] == "host" and counted_as(call.event) in noisy
        else call
        for call in calls
    ]


def refusals(
    repairs: Sequence[Repair],
    calls: Sequence[Call],
    alone: Callable[[Repair], Sequence[Call] | None],
) -> list[Refusal]:
    """The fixes to blame. `alone` runs the original with one fix; None if that needs others."""
    different = [call for call in calls if call.outcome == "different"]
    suspects = [r for r in repairs if any(r.reach & call.lines for call in different)]
    trials = {r: alone(r) for r in suspects} if len(suspects) <= MOST_SUSPECTS else {}
    changes = {repair: _differing(run) for repair, run in trials.items() if run is not None}
    found = []
    for call in different:
        name, function = call.event["function"]["name"], counted_as(call.event)
        involved = [repair for repair in suspects if repair.reach & call.lines]
        guilty = [repair for repair in involved if function in changes.get(repair, ())]
        untried = [repair for repair in involved if repair not in changes]
        what = "the derivative" if call.event.get("differentiated") else f"what `{name}` returns"
        what += " to a caller outside the trace" * (call.event["function"]["transform"] == "host")
        for repair in guilty or [r for r in untried if not r.safe] or untried:
            found.append(Refusal(repair, f"it changes {what}: {call.detail}", differs=call))
        if not (guilty or untried):
            # A fix for a warning is made in code that compiled, and differed, before.
            reason = f"it lets `{name}` compile, and jit itself changes {what}: {call.detail}"
            found += [Refusal(r, reason, differs=call, by_jit=True) for r in involved if r.needed]
    return found


def _differing(calls: Sequence[Call]) -> set[str]:
    return {counted_as(call.event) for call in calls if call.outcome == "different"}
