"""Plans the fixes. A result keeps no values, so the modules that reach a fault are run again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping

from jaxlint import fixes
from jaxlint.config import Version
from jaxlint.diagnostics import Finding, Note, Span
from jaxlint.driver.analysis import Analysis
from jaxlint.driver.merging import called_in
from jaxlint.driver.report import Job, ModuleResult, Report
from jaxlint.engine.roots import key_of_wrap
from jaxlint.events import Event, Facts
from jaxlint.fixes.plan.evidence import Evidence
from jaxlint.project.project import Project
from jaxlint.values import Confidence, Wrap

# In one function. Planning a fix reads all of that function, so more would take quadratic time.
MAX_FIXES = 100


class Planner:
    """`callers(path)` gives the results of a module and of all that import it."""

    def __init__(
        self,
        project: Project,
        jax_version: Version | None,
        results: Mapping[Job, ModuleResult],
        callers: Callable[[str], Mapping[Job, ModuleResult]],
    ) -> None:
        self._project = project
        self._version = jax_version
        self._results = results
        self._callers = callers
        self._facts = Facts()
        self._analyses: dict[Job, Analysis] = {}
        self._importers: dict[str, Mapping[Job, ModuleResult]] = {}

    def plan(self, report: Report) -> Report:
        fixable = {(f.code, f.span) for f in report.findings if f.code in fixes.CODEMODS}
        called = called_in(self._results.values())
        events: dict[tuple[str, Span], list[Event]] = {}
        for job, result in sorted(self._results.items()):
            if any((finding.code, finding.span) in fixable for finding, _ in result.claims):
                for code, span, _, _, event in self._analyse(job).faults():
                    if event.confidence is Confidence.OBSERVED or event.premise not in called:
                        events.setdefault((code, span), []).append(event)
        evidence = Evidence(
            self._project, self._project.settings, self._facts, self._version, self._load_callers
        )
        findings: list[Finding] = []
        failures = list(report.failures)
        planned: Counter[object] = Counter()
        for finding in report.findings:
            own = sorted(events.get((finding.code, finding.span), ()), key=lambda e: -e.confidence)
            function = own[0].stack[-1].function.node if own and own[0].stack else None
            planned[function] += 1
            if not own or (function and planned[function] > MAX_FIXES):
                findings.append(finding)
                continue
            try:
                findings.append(finding._replace(fix=fixes.best_fix(finding.code, own, evidence)))
            except Exception as error:
                findings.append(finding)
                failures.append(
                    Note(finding.span, f"planning a fix: {type(error).__name__}: {error}")
                )
        return report._replace(findings=findings, failures=failures)

    def _analyse(self, job: Job) -> Analysis:
        if job not in self._analyses:
            self._analyses[job] = Analysis(self._project, job, self._version, self._facts)
        return self._analyses[job]

    def _load_callers(self, wrap: Wrap) -> None:
        key, path = key_of_wrap(wrap), wrap.site.path
        if path not in self._importers:
            self._importers[path] = self._callers(path)
        for job, result in self._importers[path].items():
            if key in result.called or key in result.perhaps_called:
                self._analyse(job)
