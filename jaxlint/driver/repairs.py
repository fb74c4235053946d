"""Plans the fixes. A result keeps no values, so the modules that reach a fault are run again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from jaxlint import fixes
from jaxlint.config import Version
from jaxlint.diagnostics import Finding, Fix, Note, Span
from jaxlint.driver import flows
from jaxlint.driver.analysis import Analysis, removed_names
from jaxlint.driver.findings import Fault, faults, finding_of, span_of
from jaxlint.driver.merging import called_in
from jaxlint.driver.recorded import Refiner
from jaxlint.driver.report import Goal, Job, ModuleResult, Report
from jaxlint.driver.roots import key_of_wrap
from jaxlint.events import Crossed, Event, Facts
from jaxlint.fixes.plan.evidence import Evidence
from jaxlint.project.assumed import definition
from jaxlint.project.index.index import Index
from jaxlint.values import Confidence, Wrap

# In one function. Planning a fix reads all of that function, so more would take quadratic time.
MAX_FIXES = 100
# How many of the modules that reach a fault are run again, unless its fix may be safe.
_SAMPLE = 4
# Of a module that took more statements than this, the sample has only the tests that show a fault.
_LONG_RUN = 10_000
_REMOVED = "JAX701"


# `callers(path)` gives the results of a module and of all that import it.
Callers = Callable[[str], Mapping[Job, ModuleResult]]


def with_fixes(
    report: Report,
    index: Index,
    version: Version | None,
    results: Mapping[Job, ModuleResult],
    callers: Callers,
    goal: Goal,
    reports: Callable[[Finding], bool],
) -> Report:
    """A sample of the calls shows which fix applies. Only all of them can show that it is safe."""
    sample = Facts(goal.proving or bool(goal.adding))
    planner = Planner(index, version, results, callers, sample, goal)
    if not (goal.adding and goal.recorded):
        report = planner.plan(report, report.findings)
    if goal.recorded:
        facts = Facts(True)
        facts.refine = Refiner(goal.recorded)
        planner = Planner(index, version, results, callers, facts, goal)
        if goal.adding:
            report = planner.plan(report, report.findings)
            findings = [f._replace(fix=f.fix and _from_a_run(f.fix)) for f in report.findings]
            report = report._replace(findings=findings)
        report = planner.with_recorded(report, reports)
    if goal.adding:
        return planner.with_chores(report)
    safe = [
        f
        for f in report.findings
        if f.fix and f.fix.applicability == "safe" and (f.code, f.span) not in planner.by_text
    ]
    if (safe or planner.unsettled) and sample.has_gaps:
        again = Planner(index, version, results, callers, Facts(True), goal)
        report = again.plan(report, safe + planner.unsettled)
    return report


class Planner:
    def __init__(
        self,
        index: Index,
        jax_version: Version | None,
        results: Mapping[Job, ModuleResult],
        callers: Callers,
        facts: Facts,
        goal: Goal,
    ) -> None:
        self._index, self._project = index, index.graph.project
        self._version = jax_version
        self._results = results
        self._callers = callers
        self._facts = facts
        self._goal = goal
        self._evidence = Evidence(
            self._project, self._project.settings, facts, jax_version, self._load_callers
        )
        self._evidence.forcing = goal.forcing
        self._evidence.proving, self._evidence.adding = goal.proving, bool(goal.adding)
        # The modules that the sample left out, and the findings whose fix is unsafe for that.
        self._skipped: set[Job] = set()
        self.unsettled: list[Finding] = []
        # The findings whose fix needs no values.
        self.by_text: set[tuple[str, Span]] = set()
        self._analyses: dict[Job, Analysis] = {}
        self._importers: dict[str, Mapping[Job, ModuleResult]] = {}

    def plan(self, report: Report, chosen: Sequence[Finding]) -> Report:
        fixable = {(f.code, f.span) for f in chosen if f.code in fixes.CODEMODS}
        events = self._events(fixable)
        evidence = self._evidence
        findings: list[Finding] = []
        failures = list(report.failures)
        planned: Counter[object] = Counter()
        for finding in report.findings:
            if (finding.code, finding.span) not in fixable:
                findings.append(finding)
                continue
            own = sorted(events.get((finding.code, finding.span), ()), key=lambda e: -e.confidence)
            function = own[0].stack[-1].function.node if own and own[0].stack else None
            planned[function] += 1
            fix = None
            evidence.unseen.clear()
            if own and not (function and planned[function] > MAX_FIXES):
                fix = self._fix(fixes.CODEMODS[finding.code], own, finding.span, failures)
            findings.append(finding._replace(fix=fix))
            if any(job.path in evidence.unseen for job in self._skipped - self._analyses.keys()):
                self.unsettled.append(finding)
        return report._replace(findings=findings, failures=failures)

    def _fix(
        self, codemods: Sequence[str], events: list[Event], span: Span, failures: list[Note]
    ) -> Fix | None:
        try:
            return fixes.best_fix(codemods, events, self._evidence)
        except Exception as error:
            failures.append(Note(span, f"planning a fix: {type(error).__name__}: {error}"))
            return None

    def with_recorded(self, report: Report, reports: Callable[[Finding], bool]) -> Report:
        """Add the errors that show once the recorded values are known. No fix of theirs is safe."""
        paths = {one.path for one in self._goal.recorded}
        errors: dict[tuple[str, Span], list[Fault]] = {}
        for job, result in sorted(self._results.items()):
            if job.path in paths or any(t.definition.path in paths for t in result.transformed):
                for fault in self._analyse(job).faults() if job.reaches_jax else ():
                    if fault.severity == "error":
                        errors.setdefault((fault.code, fault.span), []).append(fault)
        known, failures = {(f.code, f.span): f for f in report.findings}, list(report.failures)
        for (code, span), own in errors.items():
            finding = finding_of(self._project, own[0], span)
            if getattr(known.get((code, span)), "fix", None) or not reports(finding):
                continue
            fix = self._fix(fixes.CODEMODS.get(code, ()), [f.event for f in own], span, failures)
            known[code, span] = finding._replace(fix=fix and _from_a_run(fix))
        return report._replace(findings=_in_order(known.values()), failures=failures)

    def with_chores(self, report: Report) -> Report:
        """Add what the functions that have just been given `jit` need besides."""
        from jaxlint.fixes import chores

        known, failures = {(f.code, f.span): f for f in report.findings}, list(report.failures)
        for wrap in self._added_wraps():
            origin = (Note(span_of(self._project, wrap.site), "it runs under this `jax.jit`"),)
            for code, severity, said, event, codemods in chores.of(
                self._evidence, wrap, with_loops=self._goal.rolling
            ):
                span = span_of(self._project, event.site)
                if (code, span) not in known:
                    fix = self._fix(codemods, [event], span, failures)
                    known[code, span] = Finding(code, severity, said, span, origin, fix=fix)
        return report._replace(findings=_in_order(known.values()), failures=failures)

    def _added_wraps(self) -> list[Wrap]:
        project, adding = self._project, self._goal.adding
        nodes = {definition(project.source(path).tree, name) for path, name in adding}
        for job, result in sorted(self._results.items()):
            if any(one.definition.path == path for one in result.transformed for path, _ in adding):
                self._analyse(job)
        wraps = (event.wrap for event in self._facts.events if isinstance(event, Crossed))
        own = (
            w for w in wraps if w.target and w.target.node in nodes and w.transform.endswith("jit")
        )
        return list({wrap.site: wrap for wrap in own}.values())

    def _events(self, fixable: set[tuple[str, Span]]) -> dict[tuple[str, Span], list[Event]]:
        called = called_in(self._results.values())
        witnesses: dict[tuple[str, Span], list[tuple[str, bool, Job]]] = {}
        for job, result in self._results.items():
            for finding, premise in result.claims:
                if (finding.code, finding.span) in fixable:
                    rank = "void" if premise in called else finding.severity
                    witness = rank, job.path != finding.span.path, job
                    witnesses.setdefault((finding.code, finding.span), []).append(witness)
        jobs: set[Job] = set()
        paths: set[str] = set()
        events = self._renamed({span.path for code, span in witnesses if code == _REMOVED})
        self.by_text.update(events)
        for (code, span), ranked in witnesses.items():
            # Errors come first, and warnings next.
            ranked.sort(key=lambda witness: (witness[0] == "void", *witness))
            if code in flows.CODES:
                paths.add(ranked[0][-1].path)
            elif (code, span) not in self.by_text:
                jobs.update(self._sampled(list(dict.fromkeys(job for *_, job in ranked))))
        search = flows.Flows(self._index)
        found = [event for path in sorted(paths) for event in search.events(path)]
        for code, span, _, _, event in faults(self._project, found):
            events.setdefault((code, span), []).append(event)
        for job in sorted(jobs):
            for code, span, _, _, event in self._analyse(job).faults():
                if event.confidence is Confidence.OBSERVED or event.premise not in called:
                    events.setdefault((code, span), []).append(event)
        return events

    def _renamed(self, paths: set[str]) -> dict[tuple[str, Span], list[Event]]:
        """The removed names that these files' imports tell, and whose fixes the text decides."""
        events: dict[tuple[str, Span], list[Event]] = {}
        for job in self._results:
            if job.path in paths:
                found = removed_names(self._index, job, self._version)
                # The fix for an update depends on the kind of array.
                if not any(event.removal.name.startswith("jax.ops") for event in found):
                    for code, span, _, _, event in faults(self._project, found):
                        events.setdefault((code, span), []).append(event)
        return events

    def _sampled(self, jobs: list[Job]) -> list[Job]:
        if self._facts.is_exhaustive or len(jobs) <= _SAMPLE:
            return jobs
        self._facts.has_gaps = True
        self._skipped.update(jobs[_SAMPLE:])
        return jobs[:_SAMPLE]

    def _analyse(self, job: Job) -> Analysis:
        if job not in self._analyses:
            result, tests = self._results.get(job), None
            if (
                result
                and result.claims
                and result.steps > _LONG_RUN
                and not self._facts.is_exhaustive
            ):
                tests, self._facts.has_gaps = result.witnesses, True
            self._analyses[job] = Analysis(self._index, job, self._version, self._facts, tests)
        return self._analyses[job]

    def _load_callers(self, wrap: Wrap) -> None:
        key, path = key_of_wrap(wrap), wrap.site.path
        if path not in self._importers:
            self._importers[path] = self._callers(path)
        results = sorted(self._importers[path].items())
        for job in self._sampled([j for j, r in results if key in (*r.called, *r.perhaps_called)]):
            self._analyse(job)


def _from_a_run(fix: Fix) -> Fix:
    message = fix.message + "; it rests on the values of one run" * (fix.applicability == "safe")
    others = tuple(map(_from_a_run, fix.others))
    return fix._replace(applicability="unsafe", message=message, others=others)


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.span.start, finding.code))
