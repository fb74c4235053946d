"""Run one version of the project, with jit on or off, and collect what the workers saw."""

from __future__ import annotations

import json
import math
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from jaxlint.diagnostics import JaxlintError
from jaxlint.project.source import Source
from jaxlint.verify import bootstrap, plan, process, workspace
from jaxlint.verify.journals import breakdowns, is_reached, settled
from jaxlint.verify.places import Places
from jaxlint.verify.worker import protocol
from jaxlint.verify.worker.protocol import COMMAND, Event, Job, Task


class Setup(NamedTuple):
    python: str
    command: str | None
    timeout: float
    # A temporary folder, which the caller removes.
    scratch: str
    progress: Callable[[str], None]


class Trial(NamedTuple):
    events: list[Event]
    # The tasks that were planned, by module.
    tasks: list[tuple[str, list[Task]]]
    # How the command went wrong, if it did.
    trouble: str


class Runner:
    def __init__(self, setup: Setup, places: Places, files: Sequence[str]) -> None:
        self._setup, self._places, self._files = setup, places, files
        # Earlier reference runs: the files, how many calls of each task were made, and the events.
        self._references: list[
            tuple[Mapping[str, bytes], dict[tuple[str, str], float], list[Event]]
        ] = []
        self._boot = bootstrap.prepare(setup.scratch)

    def jitted(
        self, subjects: Sequence[plan.Subject], contents: Mapping[str, bytes], *, snapshots: bool
    ) -> Trial:
        """Run the project with jit on: the command, then whatever reaches what it did not."""
        events: list[Event] = []
        trouble = ""
        if self._setup.command is not None:
            job = self._job([], contents, eager=False, snapshots=snapshots)
            events, trouble = self._command(job, self._setup.command)
            subjects = [s for s in subjects if s.jitted and not is_reached(s.target, events)]
        tasks = plan.tasks(subjects, self._places)
        if tasks:
            job = self._job(tasks, contents, eager=False, snapshots=bool(contents))
            for module, steps in tasks:
                events += self._module(job, module, steps, events)
        return Trial(events, tasks, trouble)

    def reference(self, jitted: Trial, contents: Mapping[str, bytes]) -> list[Event]:
        """Make the same calls of the original, with jit disabled."""
        enough = Counter(
            event["task"]
            for event in jitted.events
            if "snapshot" in event or (contents and event["kind"] == "call" and "fault" in event)
        )
        # Where something went wrong, it matters whether the original gets past that point.
        troubled = {jitted.events[n]["task"] for n in breakdowns(jitted.events) if contents}
        recipes = {e["task"]: e["recipe"] for e in jitted.events if e["kind"] == "recipe"}
        tasks: list[tuple[str, list[Task]]] = []
        for module, steps in jitted.tasks:
            again: list[Task] = [
                {**task, "recipe": recipes[task["name"]]} if task["name"] in recipes else task
                for task in steps
                if task["name"] in (recipes if task["kind"] == "call" else {*enough, *troubled})
            ]
            if again:
                tasks.append((module, [steps[0], *(t for t in again if t["kind"] != "import")]))
        with_command = self._setup.command is not None and COMMAND in {*enough, *troubled}
        if not tasks and not with_command:
            return []
        # An import must run to its end if other tasks need the module.
        whole = troubled | {steps[0]["name"] for _, steps in tasks if steps[1:]}
        needs = {
            (name, repr(recipes.get(name))): math.inf if name in whole else enough[name]
            for name in {*enough, *whole}
        }
        for old_contents, done, events in self._references:
            if old_contents == contents and all(done.get(k, -1) >= n for k, n in needs.items()):
                return events
        job = self._job(tasks, contents, eager=True, snapshots=True)
        job["enough"] = {name: count for name, count in enough.items() if name not in whole}
        events = []
        if with_command and self._setup.command:
            events = self._command(job, self._setup.command)[0]
        for module, steps in tasks:
            events += self._module(job, module, steps, [])
        self._references.append((contents, needs, events))
        return events

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        """For each pair of snapshots, the original's first: a verdict, and what differs."""
        if not pairs:
            return []
        self._setup.progress("comparing results")
        request, answer = (os.path.join(self._setup.scratch, n) for n in ("pairs", "verdicts"))
        _write(request, json.dumps(pairs))
        done = subprocess.run(
            [self._setup.python, os.path.join(bootstrap.WORKER, "compare.py"), request, answer],
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise JaxlintError(f"--verify: results could not be compared: {cause}")
        with open(answer, encoding="utf-8") as file:
            return [(verdict, detail) for verdict, detail in json.load(file)]

    def _job(
        self,
        tasks: list[tuple[str, list[Task]]],
        contents: Mapping[str, bytes],
        *,
        eager: bool,
        snapshots: bool,
    ) -> Job:
        """Make a fresh copy. `contents` are the changed files, as this run is to see them."""
        places = self._places
        # The same path every time, since a program's results may depend on where it is.
        parent = os.path.join(self._setup.scratch, "copy")
        shutil.rmtree(parent, ignore_errors=True)
        if os.path.exists(parent):
            parent = tempfile.mkdtemp(dir=self._setup.scratch)
        copy = os.path.join(parent, os.path.basename(places.root) or "root")
        modules = [places.path(module) for module, _ in tasks]
        try:
            workspace.copy_project(places.root, copy, contents, [*self._files, *modules])
            for path in modules:
                if path.endswith(".ipynb"):
                    file = places.file(path)
                    source = (
                        Source(path, contents[path]) if path in contents else places.source(file)
                    )
                    _write(os.path.join(copy, file + protocol.NOTEBOOK_CODE), source.text)
        except OSError as error:
            raise JaxlintError(f"--verify: cannot make a copy of the project: {error}") from None
        return {
            "copy": copy,
            "original": os.path.realpath(places.root),
            "output": "",
            "eager": eager,
            "snapshots": snapshots,
            "covered": [places.file(path) for path in contents],
            "enough": {},
            "module": "",
            "tasks": [],
        }

    def _command(self, job: Job, command: str) -> tuple[list[Event], str]:
        root = self._places.root.rstrip(os.sep)
        within = rf"(?<![^\s'\"=:]){re.escape(root)}(?![^\s/'\":;&|)])"
        moved = re.sub(within, lambda _: job["copy"], command) if root else command
        ending = self._launch(moved, job, f"running `{command}`")
        if ending.status in (126, 127) and not ending.events:
            raise JaxlintError(f"--run: cannot run {shlex.quote(command)}: {ending.output}")
        if ending.status == 0:
            return ending.events, ""
        lost = _lost(COMMAND, ending, self._setup.timeout)
        # A traceback ends with JAX's links, so an exception that was seen says more.
        last = next((e for e in reversed(ending.events) if "fault" in e), None)
        raised = last and not last.get("eager") and "caught" not in last
        cause = protocol.summary(last["fault"]) if last and raised else ending.output
        said = f": {cause}" if cause and ending.status is not None else ""
        return [*ending.events, lost], f"the command {lost['reason']}{said}".replace(
            job["copy"] + os.sep, ""
        )

    def _module(self, job: Job, module: str, steps: list[Task], seen: list[Event]) -> list[Event]:
        """Carry out a module's tasks. After a crash or a hang, a new process takes the rest."""
        events: list[Event] = []
        first, rest = steps[0], steps[1:]
        while True:
            if not job["eager"]:
                known = seen + events
                left = [t for t in first["targets"] if not is_reached(t, known)]
                rest = [t for t in rest if t["kind"] != "call" or t["targets"][0] in left]
                if not rest and (events or not left):
                    return events
            own: Job = {**job, "module": module, "tasks": [first, *rest]}
            ending = self._launch([self._setup.python, "-c", bootstrap.DRIVE], own, module)
            begun = [event["task"] for event in ending.events if event["kind"] == "begin"]
            ended = [event["task"] for event in ending.events if event["kind"] == "end"]
            if not begun and ending.status is not None:
                raise JaxlintError(f"--verify: the worker did not start: {ending.output}")
            # Importing it again shows nothing new.
            events += [e for e in ending.events if not events or e["task"] != first["name"]]
            if begun and begun == ended:
                return events
            name = begun[-1] if begun else first["name"]
            events.append(_lost(name, ending, self._setup.timeout))
            if name == first["name"]:
                return events
            rest = rest[[task["name"] for task in rest].index(name) + 1 :]
            if not rest:
                return events

    def _launch(self, command: list[str] | str, job: Job, label: str) -> process.Ending:
        setup = self._setup
        label += " with jit disabled" if job["eager"] else ""
        output = tempfile.mkdtemp(dir=setup.scratch)
        path = os.path.join(output, "job.json")
        _write(path, json.dumps({**job, "output": output}))

        def on_event(event: Event) -> None:
            if event["kind"] == "enter":
                setup.progress(f"{label}: {event['function']['name']}")

        setup.progress(label)
        ending = process.run(
            command,
            cwd=self._folder(job["copy"], command),
            env=bootstrap.environment(self._boot, self._setup.python, path),
            journals=output,
            timeout=setup.timeout,
            on_event=on_event,
        )
        for event in ending.events:
            if event["kind"] == "broken" and job["module"]:
                raise process.no_jax(setup.python, f"cannot import JAX ({event['reason']})")
        return ending._replace(events=settled(ending.events))

    def _folder(self, copy: str, command: list[str] | str) -> str:
        """Where to start: the copy's counterpart of where the user is, if it has one."""
        here, root = os.getcwd(), os.path.realpath(self._places.root)
        twin = os.path.normpath(os.path.join(copy, os.path.relpath(here, root)))
        if (twin + os.sep).startswith(copy + os.sep) and os.path.isdir(twin):
            return twin
        if isinstance(command, list):
            return copy
        if here == os.path.dirname(root):
            return twin
        local = [word for word in command.split() if not os.path.isabs(word) and word != "."]
        return here if any(map(os.path.exists, local)) else copy


def _lost(task: str, ending: process.Ending, timeout: float) -> Event:
    return {
        "kind": "lost",
        "task": task,
        "inputs": "recorded" if task == COMMAND else "declared",
        "reason": ending.describe(timeout),
        "timed_out": ending.status is None,
    }


def _write(path: str, text: str) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
