"""The fix loop: lint, apply what fits together, and lint again, all in memory."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from jaxlint.diagnostics import Edit, Finding, Span, Step
from jaxlint.fixes import PREPARING, SPLITTING
from jaxlint.fixes.plan import steps as actions
from jaxlint.project.files.reading import SourceError
from jaxlint.project.files.source import Source
from jaxlint.project.nodes import opening
from jaxlint.rewrite.edits import CannotEdit, edits_of, text_at
from jaxlint.rewrite.layout import tidied

if TYPE_CHECKING:
    from jaxlint.driver.linter import Linter
    from jaxlint.driver.report import Report

# Each round repairs at least one finding, and most repair nearly all; this only stops a runaway.
MAX_ROUNDS = 100
# Repairing these lets the analysis see further, so errors that show afterwards were there before.
REVEALING = ("JAX402", "JAX403", "JAX404", "JAX701")

# A file and a function in it. Unlike a row, it survives edits.
Region = tuple[str, str]
Fault = tuple[Region, str]
# A fault, its text, and the codemod that would repair it.
Identity = tuple[Fault, str, str]
# Whether a finding's fix is not to be made.
Veto = Callable[[Finding], bool]


class Outcome(NamedTuple):
    # What remains.
    report: Report
    # In order. The spans of each are those of the text as it was in its round.
    applied: list[Finding]
    # Each changed file's bytes, before and after.
    changes: dict[str, tuple[bytes, bytes]]


class _Applied(NamedTuple):
    finding: Finding
    identity: Identity
    # The functions that it edits, or through which its fault passes.
    regions: set[Region]


def fix(
    linter: Linter,
    files: Sequence[str],
    *,
    unsafe: bool,
    skip: Veto | None = None,
    tidy: bool = True,
    setback: Callable[[], None] | None = None,
    is_final: bool = True,
) -> Outcome:
    """Apply fixes to the linter's overlays until nothing changes. `skip` vetoes a finding's fix.

    A fix that brings a new error, which no later fix repairs, is withdrawn. `setback` is called
    before that, while the overlays still show those errors. Unless this `is_final`, none is
    withdrawn, since the fixes that would repair them are yet to come.
    """
    linter.goal = linter.goal._replace(forcing=unsafe)
    session = _Session(linter, files, unsafe, skip)
    while not session.attempt() and is_final:
        if setback:
            setback()
        session.restore()
    if tidy:
        session.tidy()
    return session.outcome()


class _Session:
    def __init__(
        self,
        linter: Linter,
        files: Sequence[str],
        unsafe: bool,
        skip: Veto | None,
    ) -> None:
        self.linter, self.files, self.unsafe, self.skip = linter, files, unsafe, skip
        self.first = self.report = linter.lint(files)
        self.originals: dict[str, bytes | str] = {}
        self.applied: list[_Applied] = []
        self.withdrawn: set[Identity] = set()
        # Fixes under suspicion. Each gets a round to itself, which shows the one at fault.
        self.suspects: set[Identity] = set()
        self.functions: dict[ast.Module, list[tuple[Span, str]]] = {}

    def attempt(self) -> bool:
        """Fix all that can be. False if that brought errors or had no end; the causes are noted."""
        allowed = self.errors()
        causes: dict[Fault, list[_Applied]] = {}
        for _ in range(MAX_ROUNDS):
            batch = self.apply(self.candidates(set(causes)))
            if not batch:
                break
            self.applied += batch
            self.report = self.linter.lint(self.files)
            surplus = self.errors() - allowed
            causes = {fault: causes.get(fault) or self.blame(fault, batch) for fault in surplus}
            allowed.update({fault: surplus[fault] for fault in surplus if not causes[fault]})
            causes = {fault: blamed for fault, blamed in causes.items() if blamed}
        else:
            # These fixes leave their faults standing, and would only pile up.
            self.withdrawn.update(one.identity for one in batch)
            return False
        for blamed in causes.values():
            identities = {one.identity for one in blamed}
            settled = len(identities) == 1 or identities <= self.suspects
            (self.withdrawn if settled else self.suspects).update(identities)
        return not causes

    def restore(self) -> None:
        for path, content in self.originals.items():
            self.linter.update(path, content)
        self.report, self.applied = self.first, []

    def errors(self) -> Counter[Fault]:
        return Counter(self.fault(f) for f in self.report.findings if f.severity == "error")

    def blame(self, fault: Fault, batch: list[_Applied]) -> list[_Applied]:
        """The fixes of the last round that may have caused a new error."""
        if fault[1] not in ("JAX401", "JAX402", "JAX404"):
            batch = [one for one in batch if not _reveals(one.finding)]
        way = {r for f in self.report.findings if self.fault(f) == fault for r in self.way(f)}
        return [one for one in batch if one.regions & way] or batch

    def candidates(self, new: set[Fault]) -> list[Finding]:
        def is_allowed(finding: Finding) -> bool:
            if finding.fix is None or (finding.fix.applicability != "safe" and not self.unsafe):
                return False
            # To drop a declaration that has only just been added would go round in circles.
            if _does(finding, actions.RETRACT) and self.fault(finding) in new:
                return False
            return not (self.skip and self.skip(finding))

        best = (next(filter(is_allowed, self.offers(f)), None) for f in self.report.findings)
        return [finding for finding in best if finding]

    def offers(self, finding: Finding) -> list[Finding]:
        """A finding with each of its fixes that has not been withdrawn, the best first."""
        fixes = [finding.fix, *finding.fix.others] if finding.fix else []
        each = (finding._replace(fix=fix) for fix in fixes)
        return [one for one in each if self.identity(one) not in self.withdrawn]

    def apply(self, findings: list[Finding]) -> list[_Applied]:
        """Make one round of edits. Declarations go first, as they spare many a rewrite."""
        suspects = [f for f in findings if self.identity(f) in self.suspects]
        others = [f for f in findings if self.identity(f) not in self.suspects]
        rounds = [
            [f for f in others if _origin(f) in PREPARING],
            [f for f in others if _declares(f)],
            [f for f in others if _origin(f) != SPLITTING],
            *([f] for f in suspects),
            others,
        ]
        for wanted in rounds:
            chosen = self.compatible(wanted)
            # If the whole round does not parse, one fix at a time finds those that do.
            for batch in [chosen, *([f] for f in wanted)] if chosen else []:
                contents = self.edited(batch)
                if contents:
                    applied = [_Applied(f, self.identity(f), self.way(f)) for f in batch]
                    for path, content in contents.items():
                        self.originals.setdefault(path, self.linter.project.source(path).content)
                        self.linter.update(path, content)
                    return applied
                if len(batch) == 1:
                    self.withdrawn.add(self.identity(batch[0]))
        return []

    def compatible(self, findings: list[Finding]) -> list[Finding]:
        """As many findings as can be fixed at once, first come first served."""
        chosen = []
        taken: dict[str, set[Step]] = {}
        # Code that is to move goes first, since its other fixes depend on where it ends up.
        for finding in sorted(findings, key=lambda f: not _does(f, actions.RESTRUCTURE)):
            steps = [step for step in _steps(finding) if step.action != actions.IMPORT]
            if not any(_clash(a, b) for a in steps for b in taken.get(a.span.path, ())):
                chosen.append(finding)
                for step in steps:
                    taken.setdefault(step.span.path, set()).add(step)
        return chosen

    def edited(self, findings: list[Finding]) -> dict[str, bytes]:
        """The new content of the files that some fixes change; empty unless all of it parses."""
        project = self.linter.project
        by_path: dict[str, list[Edit]] = {}
        contents = {}
        try:
            for edit in edits_of([step for f in findings for step in _steps(f)], project):
                by_path.setdefault(edit.span.path, []).append(edit)
            for path, edits in by_path.items():
                content = project.source(path).edited(edits)
                if len(Source(path, content).errors) > len(project.source(path).errors):
                    return {}
                if content != _as_bytes(project.source(path).content):
                    contents[path] = content
        except (CannotEdit, SourceError, UnicodeError):
            return {}
        return contents

    def tidy(self) -> None:
        project, is_changed = self.linter.project, False
        for path, before in self.originals.items():
            fixed = project.content(path)
            if fixed != _as_bytes(before):
                content = tidied(project, path, _as_bytes(before))
                if content != fixed:
                    self.linter.update(path, content)
                    is_changed = True
        if is_changed:
            self.report = self.linter.lint(self.files)

    def outcome(self) -> Outcome:
        changes = {}
        for path, before in self.originals.items():
            pair = _as_bytes(before), _as_bytes(self.linter.project.source(path).content)
            if pair[0] != pair[1]:
                changes[path] = pair
        # A withdrawn fix is not on offer: running again would not apply it either.
        findings = [[*self.offers(f), f._replace(fix=None)][0] for f in self.report.findings]
        report = self.report._replace(findings=findings)
        return Outcome(report, [one.finding for one in self.applied], changes)

    def fault(self, finding: Finding) -> Fault:
        return self.region(finding.span), finding.code

    def identity(self, finding: Finding) -> Identity:
        source = self.linter.project.source(finding.span.path)
        return self.fault(finding), text_at(source, finding.span), _origin(finding)

    def way(self, finding: Finding) -> set[Region]:
        spans = [note.span for note in finding.trace] + [step.span for step in _steps(finding)]
        return {self.region(span) for span in [finding.span, *spans]}

    def region(self, span: Span) -> Region:
        try:
            source = self.linter.project.source(span.path)
        except SourceError:
            return span.path, ""
        if source.tree not in self.functions:
            self.functions[source.tree] = _functions(source)
        place = span.start
        around = [n for s, n in self.functions[source.tree] if s.start <= place <= s.end]
        return span.path, ".".join(around)


def _functions(source: Source) -> list[tuple[Span, str]]:
    """The extent, with its decorators, and the name of each function and class; outermost first."""
    found = []
    for node in ast.walk(source.tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            row = source.span(opening(node)).row
            found.append((source.span(node)._replace(row=row, column=1), node.name))
    return found


def _steps(finding: Finding) -> tuple[Step, ...]:
    return finding.fix.steps if finding.fix else ()


def _origin(finding: Finding) -> str:
    return finding.fix.origin if finding.fix else ""


def _does(finding: Finding, *wanted: str) -> bool:
    return any(step.action in wanted for step in _steps(finding))


def _declares(finding: Finding) -> bool:
    return _does(finding, actions.EXTEND, actions.ANNOTATE)


def _reveals(finding: Finding) -> bool:
    return _declares(finding) or finding.code in REVEALING


def _clash(a: Step, b: Step) -> bool:
    """Whether two fixes' steps cannot be made in one round."""
    if a == b:
        return False
    if a.span == b.span and {a.action, b.action} <= {
        actions.EXTEND,
        actions.PARTIAL,
        actions.DECORATE,
    }:
        return False
    return a.span.start <= b.span.end and b.span.start <= a.span.end


def _as_bytes(content: bytes | str) -> bytes:
    return content if isinstance(content, bytes) else content.encode()
