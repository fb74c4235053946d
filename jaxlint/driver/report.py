"""The outcome of linting some files."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from jaxlint.diagnostics import Finding, Note, Span
from jaxlint.project.index.foreign import Effects

if TYPE_CHECKING:
    from jaxlint.project.index.hierarchy import Dispatch

# Is told what is being done, and how many of how many steps of it are behind.
Progress = Callable[[str, int, int], None]


def unwatched(stage: str, done: int, total: int) -> None:
    """The progress of a run that nobody watches."""


class Transformed(NamedTuple):
    """A function under a transform."""

    # Dotted within its module, as in `Model.step` or `train.<locals>.step`. For a function from
    # outside the project, its full name.
    function: str
    # Its `def` line or its lambda; where it is from outside the project, the same as `wrap`.
    definition: Span
    # The canonical name, such as `jax.jit`, `flax.nnx.jit` or `jax.lax.scan`.
    transform: str
    # The decorator or the call that applies the transform.
    wrap: Span
    # The outermost code seen to reach a call of it: a file, and a function's dotted name or "".
    entries: tuple[tuple[str, str], ...]


class Report(NamedTuple):
    # Sorted by place, and already filtered by the settings and by `noqa`.
    findings: list[Finding]
    files: int
    transformed: list[Transformed]
    # Functions whose analysis ran out of budget.
    exhausted: list[Note]
    # Calls that took a tracer and could not be followed.
    unfollowed: list[Note]
    # Bugs of jaxlint's own, each of which cost one function's analysis.
    failures: list[Note]
    # The functions that ran under a trace, and those that did only on a guess, as `path:row`.
    traced: list[str]
    perhaps_traced: list[str]


class Recorded(NamedTuple):
    """What an expression was seen to give, when a run met a fault."""

    path: str
    # The outermost function around it.
    function: str
    expression: str
    value: object


class Goal(NamedTuple):
    """What the fixes are wanted for, where that is more than to be shown or safely applied."""

    # The unsafe ones will be applied too.
    forcing: bool = False
    # They will be put to a run.
    proving: bool = False
    # The functions that have just been given `jit`, by file and name; and whether it is the turn
    # of their long loops.
    adding: tuple[tuple[str, str], ...] = ()
    rolling: bool = False
    recorded: tuple[Recorded, ...] = ()


# Functions to analyse as if they were jitted, each with whether a pattern chose it.
Assumed = tuple[tuple[str, bool], ...]


class Job(NamedTuple):
    """A module to analyse, with all that decides how, besides the settings and the files."""

    path: str
    reaches_jax: bool
    # The functions that are worth running with no caller.
    roots: tuple[str, ...]
    assumed: Assumed
    # What the rest of its program does to it.
    effects: Effects = Effects()


class Claim(NamedTuple):
    """A finding that stands unless some module is seen to call its `premise`."""

    finding: Finding
    premise: str


class Lead(NamedTuple):
    """A traced call that may reach some methods, though nothing shows that it does."""

    # How the trace comes to it.
    steps: tuple[Note, ...]
    # None for the call that a library expects of a class.
    call: Span | None
    # The analysed module's last place on the way.
    anchor: Span
    targets: "list[Dispatch]"


class Method(NamedTuple):
    """What a method shows if such a call reaches it."""

    # Their traces begin within the method.
    findings: list[Finding]
    leads: list[Lead]
    traced: list[str]
    # The bodies that it rests on, besides those that all the methods do.
    bodies: list[str]
    # A bug of jaxlint's own that ended its analysis.
    failure: str = ""


class ModuleResult(NamedTuple):
    claims: list[Claim]
    # The functions and the transformed functions that the module calls.
    called: list[str]
    # The transformed functions that it may call besides, which matters to a fix alone.
    perhaps_called: list[str]
    transformed: list[Transformed]
    # The functions that ran under a trace, and those that did only on a guess.
    traced: list[str]
    perhaps_traced: list[str]
    exhausted: list[Note]
    unfollowed: list[Note]
    failures: list[Note]
    # The statements that were executed, and the root that first met each claim's fault.
    steps: int = 0
    witnesses: Sequence[str] = ()
    leads: Sequence[Lead] = ()
