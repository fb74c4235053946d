"""One invocation: from arguments to a report and an exit status."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from jaxlint import config, report
from jaxlint.checks import RULES
from jaxlint.cli import arguments, streams
from jaxlint.cli.streams import tell, write
from jaxlint.config import loading
from jaxlint.diagnostics import JaxlintError
from jaxlint.project import discovery, reading
from jaxlint.project.discovery import Group
from jaxlint.report import summary
from jaxlint.report.terminal import paint_for

if TYPE_CHECKING:
    from jaxlint.cli.run import Run

CLEAN, FINDINGS, TROUBLE = 0, 1, 2


class Command:
    def run(self, argv: Sequence[str]) -> int:
        try:
            return self._dispatch(argv)
        except (JaxlintError, OSError) as error:
            tell("error", str(error))
        except MemoryError:
            tell("error", "out of memory; lint fewer files at once")
        except Exception as error:
            import traceback

            where = "".join(traceback.format_tb(error.__traceback__, -4))
            tell("error", f"internal error: {error!r}\n{where}{summary.BUG}")
        return TROUBLE

    def _dispatch(self, argv: Sequence[str]) -> int:
        try:
            given = arguments.parse(argv)
        except SystemExit as stop:  # After `--help`, `--version` or a usage error.
            write(sys.stdout, "")
            return TROUBLE if stop.code else CLEAN
        if given.explain is not None:
            from jaxlint.explain import explain

            write(sys.stdout, explain(given.explain))
            return CLEAN
        if given.lsp:
            from jaxlint.lsp import serve

            gc.enable()
            return serve(arguments.flags(given))
        return self._check(given)

    def _check(self, given: Namespace) -> int:
        for flag in ("write_baseline", "verify_report"):
            if getattr(given, flag) is not None:
                streams.check_target("--" + flag.replace("_", "-"), getattr(given, flag))
        groups = _groups(given)
        options = groups[0].options
        if given.verify:
            _interrupt_on_termination()
        if given.verify or any(group.options.fix for group in groups):
            gc.enable()

        from jaxlint.cli.run import Run, Verifying

        self._run = run = Run(_read_stdin(given) if given.stdin else None)
        progress = streams.progress if given.verify and os.isatty(2) else None
        verifying = Verifying(given.python, given.run, progress) if given.verify else None
        try:
            for group in groups:
                run.add(group, parallel=True, verifying=verifying)
        finally:
            if progress:
                progress("")
        if not any(group.files for group in groups):
            tell(
                "warning", "no Python file or notebook to check; all are excluded, or there is none"
            )

        # Standard output carries one thing: a patch, the fixed source, or the report.
        taken = given.diff or (given.stdin and options.fix)
        left_alone = _deliver(run, given, options.fix, groups[0].settings.root)
        _save_reports(run, given)
        _show(run, given, options, sys.stderr if taken else sys.stdout, written=not left_alone)
        problems = [*left_alone, summary.failures(run.reports)]
        for problem in filter(None, problems):
            tell("error", problem)
        if any(problems):
            return TROUBLE
        remain = run.entries or (given.diff and run.changes)
        return FINDINGS if remain and not options.exit_zero else CLEAN


def _interrupt_on_termination() -> None:
    """Let a cancelled job or a closed terminal end verification's processes, as Ctrl-C does."""
    import signal

    main = os.getpid()

    def interrupt(number: int, _: object) -> None:
        if os.getpid() != main:  # A forked worker of the linter's.
            os._exit(128 + number)
        raise KeyboardInterrupt

    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), interrupt)


def _groups(given: Namespace) -> list[Group]:
    flags = arguments.flags(given)
    if given.diff:
        flags["fix"] = True
    if given.stdin:
        if given.paths not in ([], ["-"]):
            tell("warning", "--stdin-filename reads standard input; the paths are ignored")
        path = _stdin_path(given)
        settings, options = loading.resolve(path, RULES, flags)
        return [Group(settings, options, [] if settings.excludes(path) else [path])]
    groups = discovery.groups(given.paths or [os.curdir], RULES, flags)
    if given.write_baseline is None:
        return groups
    return [group._replace(options=group.options._replace(baseline=None)) for group in groups]


def _stdin_path(given: Namespace) -> str:
    return os.path.abspath(str(given.stdin_filename or "stdin.py"))


def _read_stdin(given: Namespace) -> tuple[str, bytes]:
    if sys.stdin is None:
        raise JaxlintError("standard input is closed")
    content = sys.stdin.buffer.read(reading.MAX_NOTEBOOK + 1)
    if len(content) > reading.MAX_NOTEBOOK:
        raise JaxlintError(f"standard input is over {reading.MAX_NOTEBOOK // reading.MEGABYTE} MB")
    return _stdin_path(given), content


def _deliver(run: Run, given: Namespace, fix: bool, root: str) -> list[str]:
    """Send the fixes where they were asked for. Returns messages about files left alone."""
    if run.stdin and fix and not given.diff:
        path, content = run.stdin
        write(sys.stdout, run.changes[path][1] if path in run.changes else content)
    elif run.changes:
        from jaxlint.rewrite import files

        if not given.diff:
            return files.write(run.changes)
        # The patch applies from the working directory, or else from the project's top.
        inside = all(path.startswith(os.path.join(os.getcwd(), "")) for path in run.changes)
        start = os.getcwd() if inside else os.path.commonpath([root, *run.changes])
        write(sys.stdout, files.patch(run.changes, start))
    return []


def _save_reports(run: Run, given: Namespace) -> None:
    if given.verify_report is not None:
        from jaxlint.report.machine import dumps

        streams.save(given.verify_report, dumps([result._asdict() for result in run.results]))
    if given.write_baseline is not None:
        from jaxlint.report import baseline

        streams.save(given.write_baseline, baseline.dumps(run.entries, given.write_baseline))
        number = summary.count(len(run.entries), "finding")
        write(
            sys.stderr, paint_for(sys.stderr)(f"Wrote {number} to {given.write_baseline}.") + "\n"
        )
        run.baselined, run.entries = len(run.entries), []


def _show(run: Run, given: Namespace, options: config.Options, out: TextIO, written: bool) -> None:
    # Under `--diff` the rows of what remains are those of files that were never written.
    shown = [e for e in run.entries if not given.diff or e.finding.code.startswith("JAX9")]
    if shown or not given.diff:
        write(out, report.render(options.output_format, shown, paint_for(out)))
    aside = out if options.output_format in report.HUMAN_FORMATS else sys.stderr
    paint, findings = paint_for(aside), [entry.finding for entry in run.entries]
    if run.applied:
        write(
            aside, summary.fixed(run.applied, len(run.changes), written and not given.diff, paint)
        )
    for note in run.notes:
        tell("warning", note)
    if given.verify:
        write(aside, summary.verified(run.results, paint))
    if options.statistics:
        write(aside, summary.statistics(findings, run.reports))
    lead = "After that patch: " if given.diff and run.changes else ""
    write(aside, lead + summary.closing(findings, run.reports, run.baselined, paint))
