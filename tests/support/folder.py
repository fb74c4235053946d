"""A project on disk, and the commands that a user runs in it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent

# For a test that needs terminals, signals, pipes, links, bash, `bin/`, or names that Windows bars.
posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX system")


class Folder:
    """A user's project, and the programs run in it."""

    def __init__(self, root):
        self.root = root / "project"
        self.root.mkdir()
        unset = ("NO_COLOR", "FORCE_COLOR", "GITHUB_WORKSPACE", "CI_PROJECT_DIR")
        self.environment = {k: v for k, v in os.environ.items() if k not in unset} | {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "JAXLINT_CACHE_DIR": str(root / "cache"),
            "GIT_CONFIG_GLOBAL": os.devnull,
        }

    def __truediv__(self, name):
        return self.root / name

    def write(self, files):
        for name, content in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def run(self, *command, stdin="", cwd=".", env=None, **options):
        done = subprocess.run(
            list(map(str, command)),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            cwd=self / cwd,
            env=self.environment | (env or {}),
            capture_output=True,
            timeout=300,
            **options,
        )
        done.out, done.err = (raw.decode(errors="replace") for raw in (done.stdout, done.stderr))
        assert "Traceback (most recent" not in done.err, done.err
        return done

    def jaxlint(self, *arguments, **options):
        return self.run("jaxlint", *arguments, **options)

    def report(self, output_format, *arguments, **options):
        done = self.jaxlint("--output-format", output_format, *arguments, **options)
        assert done.returncode < 2, done.err
        return json.loads(done.stdout)

    def found(self, *arguments, **options):
        """Each finding as `file:row:column code`."""
        return [
            f"{Path(os.path.relpath(f['filename'], self.root)).as_posix()}:"
            f"{f['location']['row']}:{f['location']['column']} {f['code']}"
            for f in self.report("json", *arguments, **options)
        ]

    def git(self, *arguments, **options):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return self.run("git", *identity, *arguments, check=True, **options)
