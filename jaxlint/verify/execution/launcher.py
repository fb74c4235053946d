"""Starts the user's interpreter or command: in a fresh copy of the project, and confined."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jaxlint.diagnostics import JaxlintError
from jaxlint.verify.execution import bootstrap, denials, permissions, process
from jaxlint.verify.execution.journals import settled
from jaxlint.verify.execution.workspace import Workspace
from jaxlint.verify.sandbox import scratch
from jaxlint.verify.sandbox.supervisor import CANNOT_START, Launch
from jaxlint.verify.worker import access
from jaxlint.verify.worker.access import Policy, beneath
from jaxlint.verify.worker.protocol import Event, Job

# Checks the interpreter, and tries a canary write that the sandbox must refuse.
_PROBE = """\
import sys
if sys.version_info < (3, 10): sys.exit(3)
import importlib.util, json, site
if not importlib.util.find_spec("jax"): sys.exit(4)
try: open(sys.argv[1], "w").close()
except OSError: pass
places = [sys.prefix, sys.base_prefix, site.getusersitepackages(), *site.getsitepackages()]
print("\\n" + json.dumps(places))
"""
_PROBE_SECONDS = 60
# Variables that name a folder in which programs keep their own files.
_HOMES = ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


class Setup(NamedTuple):
    python: str
    command: str | None
    timeout: float
    # Real paths that the user lets the code change.
    writable: Sequence[str]
    # A temporary folder, which the caller removes.
    scratch: str


class Launcher:
    def __init__(self, setup: Setup, root: str) -> None:
        self._setup, self._root = setup, root
        self._boot = bootstrap.prepare(setup.scratch)
        # The one part of the scratch folder that the user's code can write to.
        self._open = os.path.join(setup.scratch, "w")
        os.mkdir(self._open)
        self._workspace = Workspace(os.path.join(self._open, "fs"), root, setup.writable)
        self._chosen = permissions.chosen(self._open, setup.writable)
        # Why the operating system cannot confine the code; empty if it can.
        self.unconfined = ""
        self._environments = self._probe()

    @property
    def copy(self) -> str:
        return self._workspace.copy

    def fresh_copy(self, contents: Mapping[str, bytes], needed: Sequence[str]) -> None:
        """At the same path every time, since a program's results may depend on where it is."""
        top = self._workspace.top
        for folder in (top, os.path.join(self._open, "tmp")):
            scratch.remove(folder)
        if os.path.lexists(top):
            top = tempfile.mkdtemp(dir=self._open)
        self._workspace = Workspace(top, self._root, self._setup.writable)
        self._workspace.build(contents, needed)

    def run(self, job: Job, on_news: Callable[[list[Event]], None]) -> process.Ending:
        """Carry out a module's job, or the user's command."""
        command: list[str] | str = [self._setup.python, "-c", bootstrap.DRIVE]
        policy = self._chosen
        if not job["module"]:
            command = self._moved(self._setup.command or "")
            root = os.path.realpath(self._root)
            policy = permissions.commanded(
                self._open, self._setup.writable, root, self._environments
            )
        output = tempfile.mkdtemp(dir=self._open)
        path = os.path.join(output, "job.json")
        job = {**job, "output": output, "policy": policy, "confined": not self.unconfined}
        Path(path).write_text(json.dumps(job), encoding="utf-8")
        env = bootstrap.environment(self._boot, self._setup.python, path) | self._folders(policy)
        start = self._start(command)
        with permissions.existing_caches(policy):
            ending = self._launch(command, start, env, policy, output, on_news=on_news)
        for event in ending.events:
            if event["kind"] == "unconfined":
                raise JaxlintError(f"--verify: cannot confine the code: {event['reason']}")
            if event["kind"] == "broken" and job["module"]:
                raise self._no_jax(f"cannot import JAX ({event['reason']})")
        return ending._replace(events=settled(ending.events))

    def explain(self, ending: process.Ending, events: list[Event]) -> list[Event]:
        """The events, with the refusal that caused each stop, if one did."""
        return denials.attribute(events, ending.output, self._environments)

    def script(self, path: str, request: object) -> object:
        """Run a script of the worker's, which reads JSON from one file and writes it to another."""
        output = tempfile.mkdtemp(dir=self._open)
        question, answer = Path(output, "question"), Path(output, "answer")
        question.write_text(json.dumps(request), encoding="utf-8")
        command = [self._setup.python, "-B", path, str(question), str(answer)]
        ending = self._launch(command, output, dict(os.environ), self._chosen, output, 3600)
        if ending.status != 0:
            raise JaxlintError(f"--verify: results could not be compared: {ending.last_line}")
        return json.loads(answer.read_text(encoding="utf-8"))

    def _probe(self) -> list[str]:
        """Check the interpreter and the confinement. Returns the folders of the environment."""
        python, canary = self._setup.python, os.path.join(self._setup.scratch, "canary")
        output = tempfile.mkdtemp(dir=self._open)
        command = [python, "-B", "-c", _PROBE, canary]
        env = dict(os.environ)
        ending = self._launch(command, output, env, self._chosen, output, _PROBE_SECONDS)
        reasons = [event["reason"] for event in ending.events if event["kind"] == "unconfined"]
        if ending.last_line.startswith("sandbox-exec:"):
            reasons.append(ending.last_line)
        if os.path.exists(canary):
            reasons.append("a trial write was not refused")
        if reasons and not self.unconfined:
            self.unconfined = reasons[0]
            return self._probe()
        if ending.status == 4:
            raise self._no_jax("has no JAX")
        if ending.status in (None, CANNOT_START):
            cause = ending.last_line or ending.describe(_PROBE_SECONDS)
            raise JaxlintError(f"--verify: cannot run {python}: {cause}")
        listed = re.findall(r"^\[\".*\]", ending.output, re.MULTILINE)
        if ending.status or not listed:
            said = f" ({ending.last_line})" if ending.last_line else ""
            raise JaxlintError(
                f"--verify: {python} is not Python 3.10 or newer{said}; name one with --python"
            )
        return [folder for folder in json.loads(listed[-1]) if folder]

    def _no_jax(self, cause: str) -> JaxlintError:
        python = self._setup.python
        return JaxlintError(
            f"--verify: {python} {cause}; install JAX there (`{python} -m pip install jax`),"
            " or name the interpreter that has it with --python"
        )

    def _launch(
        self,
        command: list[str] | str,
        cwd: str,
        env: dict[str, str],
        policy: Policy,
        output: str,
        timeout: float | None = None,
        on_news: Callable[[list[Event]], None] = lambda _: None,
    ) -> process.Ending:
        temporary = os.path.join(self._open, "tmp")
        os.makedirs(temporary, exist_ok=True)
        launch: Launch = {
            "command": command,
            "cwd": cwd,
            "env": env | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), temporary) | {"PWD": cwd},
            "policy": policy,
            "strict": not self.unconfined,
            "journal": os.path.join(output, "supervisor.jsonl"),
            "scratch": self._setup.scratch,
        }
        return process.run(launch, timeout or self._setup.timeout, on_news)

    def _folders(self, policy: Policy) -> dict[str, str]:
        """Variables that point programs at folders which they may write to."""
        names = [*permissions.CACHE_VARIABLES, *(() if policy["network"] else _HOMES)]
        env = {}
        for name in filter(os.environ.get, names):
            real = os.path.realpath(os.path.expanduser(os.environ[name]))
            if not access.may_change(policy, real):
                env[name] = self._opened(real)
        if not policy["network"]:
            # Rather than wait for a server that cannot answer.
            env |= {"HF_HUB_OFFLINE": "1", "WANDB_MODE": "disabled", "NCCL_SOCKET_IFNAME": "lo"}
        if os.path.isdir(os.path.join(self._root, ".venv")):
            # `uv run` would install the copy in place of the project.
            env["UV_NO_SYNC"] = "1"
        return env

    def _opened(self, folder: str) -> str:
        """A folder's path in the mirror, copied up so that `realpath` stays in the mirror too."""
        twin = self._workspace.twin(folder)
        access.divert(self._chosen, os.path.join(twin, ".jaxlint"), follow=False)
        return twin

    def _moved(self, command: str) -> str:
        """The command, with the project's path replaced by the copy's."""
        root = self._root.rstrip(os.sep)
        within = rf"(?<![^\s'\"=:]){re.escape(root)}(?![^\s/'\":;&|)])"
        return re.sub(within, lambda _: self.copy, command) if root else command

    def _start(self, command: list[str] | str) -> str:
        """The working directory: the mirror of the user's own, or else the copy's root."""
        here, root = os.getcwd(), os.path.realpath(self._root)
        if not beneath(here, root):
            if isinstance(command, list):
                return self.copy
            local = [word for word in command.split() if not os.path.isabs(word) and word != "."]
            if here != os.path.dirname(root) and not any(map(os.path.exists, local)):
                return self.copy
        twin = self._opened(here)
        return twin if os.path.isdir(twin) else self.copy
