"""The command, run as users run it."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.folder import posix
from support.samples import CALLER, FLAG, GOOD_HELPER, HELPER

import jaxlint


def on_terminal(folder, *arguments, **env):
    ours, theirs = os.openpty()
    environment = folder.environment | {"TERM": "xterm"} | env
    command = ["jaxlint", *arguments]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, cwd=folder.root, env=environment):
        os.close(theirs)
        output = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return output.decode()


def test_a_finding_teaches(folder):
    done = folder.write({"main.py": CALLER, "helper.py": HELPER}).jaxlint()
    heading, source, marks, *rest, closing = done.out.splitlines()
    assert (done.returncode, done.err) == (1, "")
    assert heading.startswith("helper.py:5:12: error JAX101 ")
    assert source == "  5 |     return np.tanh(x)"
    assert marks.startswith("    |            ^^^^^^^^^^")
    assert rest[0].startswith("  trace: main.py:8:11 ")
    assert "  raises: TracerArrayConversionError" in rest
    assert any(line.startswith("  help: ") for line in rest)
    assert closing == (
        "Found 1 error; 1 fixable with `--fix`. Analysed 1 transformed function in 2 files."
    )
    assert folder.found("helper.py") == ["helper.py:5:12 JAX101"]
    assert folder.jaxlint("--exit-zero").returncode == 0
    clean = folder.write({"helper.py": GOOD_HELPER}).run(sys.executable, "-m", "jaxlint")
    assert (clean.returncode, clean.out[:12]) == (0, "No findings.")


def test_statistics_show_what_the_analysis_could_not_see(folder):
    opaque = "import jax, vendor\n@jax.jit\ndef f(x):\n    return vendor.solve(x)\n"
    done = folder.write({"a.py": FLAG, "b.py": opaque}).jaxlint(
        "--statistics", "--output-format=json"
    )
    assert len(json.loads(done.out)) == 1
    assert done.err.split()[:2] == ["1", "JAX201"]
    assert "ran out of budget: 0\n" in done.err
    assert "could not be followed: 1\n  b.py:4:12 " in done.err


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("missing.py", "missing.py"),
        ("--select JAX1,JAX888", "JAX888"),
        ("--explain JAX888", "JAX888"),
        ("--output-format xml", "xml"),
        ("--jax-version new", "--jax-version"),
        ("--assume-jit a:absent", "absent"),
        ("--run pytest", "--run needs --verify"),
        ("--verify --python no-such-python", "no-such-python"),
        ("--baseline absent.json", "--write-baseline absent.json"),
        ("--write-baseline a.py", "a.py"),
        ("--fixx", "--fixx"),
    ],
)
def test_what_cannot_be_done_is_exit_2_and_named(folder, arguments, named):
    done = folder.write({"a.py": FLAG}).jaxlint(*arguments.split())
    assert (done.returncode, done.out) == (2, "")
    assert named in done.err
    assert "internal" not in done.err
    assert (folder / "a.py").read_text() == FLAG


@posix
def test_bad_files_cost_only_themselves(folder):
    deep = "import jax\nx = 1" + "+1" * 200_000
    folder.write({"a.py": FLAG, "b.py": "def f(:", "c.py": b"\0\1", "d.py": deep, "e.ipynb": "{"})
    os.mkfifo(folder / "f.py")
    (folder / "g.py").symlink_to("g.py")
    found = [item.split(":")[0] + item[-7:] for item in folder.found()]
    bad = ["b.py", "c.py", "d.py", "e.ipynb", "f.py", "g.py"]
    assert found == ["a.py JAX201", *(f"{name} JAX001" for name in bad)]
    assert "  1 | def f(:\n    |       ^\n" in folder.jaxlint().out


def test_each_project_keeps_its_own_settings(folder):
    quiet = '[tool.jaxlint]\nignore = ["JAX2"]'
    top = '[tool.jaxlint]\nexclude = ["old"]\noutput-format = "concise"'
    folder.write({f"{name}/a.py": FLAG for name in ("new", "old", "quiet", "own")})
    folder.write({"pyproject.toml": top, "quiet/pyproject.toml": quiet})
    folder.write({"own/pyproject.toml": "[tool.jaxlint]"})
    assert folder.found() == ["new/a.py:7:8 JAX201", "own/a.py:7:8 JAX201"]
    assert folder.found("old/a.py", "quiet/a.py", "own", "--exclude", "own/*") == []
    assert folder.jaxlint("project/new", cwd="..").out.count("\n") == 2
    folder.write({"helper.py": HELPER})
    assert "helper.py:5:12 JAX101" in folder.found("--assume-jit", "helper:squash")
    assert folder.jaxlint("--fix").returncode == 0
    changed = [p.parent.name for p in sorted(folder.root.glob("*/a.py")) if p.read_text() != FLAG]
    assert changed == ["new", "own"]


def test_diff_and_standard_input_agree_with_fix_and_write_nothing(folder):
    program = FLAG.replace("\n", "\r\n").encode("utf-8-sig")
    folder.write({"src/a.py": program})
    patch = folder.jaxlint("--diff")
    piped = folder.jaxlint("--fix", "--stdin-filename", "src/a.py", stdin=program)
    assert (patch.returncode, piped.returncode) == (1, 0)
    assert (folder / "src/a.py").read_bytes() == program
    folder.git("apply", stdin=patch.stdout)
    assert (folder / "src/a.py").read_bytes() == piped.stdout != program
    assert folder.write({"src/a.py": program}).jaxlint("--fix").returncode == 0
    assert (folder / "src/a.py").read_bytes() == piped.stdout
    again = folder.jaxlint("--diff")
    assert (again.returncode, again.out) == (0, "")


def test_standard_input_stands_in_for_the_file(folder):
    folder.write({"main.py": CALLER, "helper.py": GOOD_HELPER})
    assert folder.found("--stdin-filename", "helper.py", stdin=HELPER) == ["helper.py:5:12 JAX101"]
    assert folder.found("-", stdin=FLAG) == ["stdin.py:7:8 JAX201"]
    # An editor replaces its buffer with the output, so the source must come back whatever happens.
    for name, text, flags in [("a.py", "def f(:", []), ("a.py", FLAG, ["--exclude", "a.py"])]:
        assert folder.jaxlint("--fix", "--stdin-filename", name, *flags, stdin=text).out == text
    folder.write({"helper.py": HELPER})
    done = folder.jaxlint("--fix", "--stdin-filename", "main.py", stdin=CALLER)
    assert (done.returncode, done.out, (folder / "helper.py").read_text()) == (1, CALLER, HELPER)


@posix
def test_a_terminal_gets_colour_but_no_control_character_from_the_source(folder):
    folder.write(
        {"a\x1b]0;\n.py": FLAG.replace("(x, double):", "(x, double):  # \x1b[2J\x9b\u202e")}
    )
    folder.write({"b.py": FLAG.replace("if double:", "if double:  # \x1b[2J\x07")})
    assert "\x1b[1;31merror JAX201" in on_terminal(folder)
    for arguments in [
        [],
        ["--diff"],
        ["--output-format=json"],
        ["--output-format=github"],
        ["--fix"],
    ]:
        shown = on_terminal(folder, *arguments, NO_COLOR="1")
        assert "JAX201" in shown
        assert all(character.isprintable() or character in "\r\n\t" for character in shown)


def test_marks_line_up_under_wide_characters_tabs_and_long_lines(folder):
    wide = HELPER.replace("    return", "\t'表😀'; return")
    long = HELPER.replace("return", f"'{'x' * 5000}'; return")
    for helper, shift in [(wide, 2), (long, 0)]:
        folder.write({"main.py": CALLER, "helper.py": helper})
        source, marks = folder.jaxlint().out.splitlines()[1:3]
        assert marks.index("^") == source.index("np.tanh") + shift < 200
    ascii_only = folder.write({"helper.py": wide}).jaxlint(env={"PYTHONIOENCODING": "ascii"})
    assert "\\u8868" in ascii_only.out


def hear_interrupts():
    """A shell starts its background jobs, such as a test run, with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@posix
def test_a_closed_pipe_and_an_interrupt_are_quiet(folder):
    folder.write({"a.py": FLAG})
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    options = {"cwd": folder.root, "env": folder.environment, **pipes}
    with subprocess.Popen(["jaxlint"], **options) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)
    with subprocess.Popen(["jaxlint", "-"], preexec_fn=hear_interrupts, **options) as process:
        # More than a pipe holds, so that once this returns jaxlint is reading.
        process.stdin.write(b"#" * 2_000_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.wait()) == (b"", 130)


@pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs /proc and two cores"
)
def test_an_interrupt_leaves_no_worker_behind(folder):
    functions = "".join(f"@jax.jit\ndef f{n}(x):\n    return x + {n}\n" for n in range(200))
    folder.write({f"m{n}.py": f"import jax\n{functions}" for n in range(200)})
    options = {"cwd": folder.root, "env": folder.environment, "stderr": subprocess.PIPE}
    options |= {"start_new_session": True, "preexec_fn": hear_interrupts}
    with subprocess.Popen(["jaxlint", "--no-cache"], **options) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while process.poll() is None and not children.read_text():
            time.sleep(0.01)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        try:
            # The pipe ends only once the workers, which share it, are gone too.
            assert (process.communicate(timeout=60)[1], process.wait()) == (b"", 130)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_linting_runs_nothing_of_the_projects_and_imports_nothing_heavy(folder):
    trap = "open('ran', 'w')\n"
    folder.write(
        {"a.py": FLAG + trap, **dict.fromkeys(["ast.py", "argparse.py", "typing.py"], trap)}
    )
    done = folder.run(sys.executable, "-X", "importtime", "-m", "jaxlint", "a.py")
    imported = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert done.returncode == 1
    assert "jaxlint.driver.linter" in imported
    assert not imported & {"jax", "numpy", "libcst", "pygls", "pathspec", "multiprocessing"}
    assert sorted(os.listdir(folder.root)) == ["a.py", "argparse.py", "ast.py", "typing.py"]


def test_a_bug_is_exit_2_with_a_request_to_file_it(folder):
    sabotage = """if True:
        from jaxlint.driver.linter import Linter
        from jaxlint.cli import main
        from jaxlint.diagnostics import Note

        def lint(self, files, lint=Linter.lint):
            report = lint(self, files)
            return report._replace(failures=[Note(report.findings[0].span, "KeyError")])

        Linter.lint = lint
        main()
    """
    done = folder.write({"a.py": FLAG}).run(sys.executable, "-c", sabotage)
    assert (done.returncode, done.out[:22]) == (2, "a.py:7:8: error JAX201")
    assert "a.py:7:8 KeyError" in done.err
    assert "Please file an issue" in done.err


def test_lint_from_python(folder):
    folder.write({"a.py": FLAG, "pyproject.toml": "[tool.jaxlint]\nfix = true"})
    (finding,) = jaxlint.lint(folder.root)
    assert (finding.code, finding.filename) == ("JAX201", str(folder / "a.py"))
    assert (finding.location.row, finding.fix.applicability) == (7, "safe")
    assert jaxlint.lint([str(folder / "a.py")], ignore=["JAX2"]) == []
    with pytest.raises(jaxlint.JaxlintError, match=r"absent\.py"):
        jaxlint.lint([folder / "absent.py"])
    listing = "import sys, jaxlint; print([name for name in sys.modules if 'jax' in name])"
    assert folder.run(sys.executable, "-c", listing).out == "['jaxlint']\n"
