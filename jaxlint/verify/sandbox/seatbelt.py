"""macOS: a command that runs another under `sandbox-exec`."""

from __future__ import annotations

import os

from jaxlint.verify.worker.access import Policy

_PROGRAM = "/usr/bin/sandbox-exec"
_DEVICES = r'(regex #"^/dev/(null|zero|u?random|tty.*|ptmx|dtracehelper|fd/.*|std(out|err))$")'


def wrap(command: list[str], policy: Policy) -> list[str]:
    """Raises `OSError` if there is no `sandbox-exec`."""
    if not os.path.exists(_PROGRAM):
        raise OSError(f"there is no {_PROGRAM}")
    # The last rule that matches decides, so a path comes after those above it. Paths are passed as
    # parameters, which need no quoting.
    paths = sorted(policy["paths"], key=len)
    rules = [
        "(version 1) (allow default) (deny signal) (allow signal (target same-sandbox))",
        f"(deny file-write*) (allow file-write-data {_DEVICES})",
    ]
    for number, path in enumerate(paths):
        verdict = "allow" if policy["paths"][path] else "deny"
        rules.append(f'({verdict} file-write* (subpath (param "PATH{number}")))')
    if not policy["network"]:
        rules.append('(deny network*) (allow network* (subpath (param "SCRATCH")))')
    values = {"SCRATCH": policy["scratch"], **{f"PATH{n}": path for n, path in enumerate(paths)}}
    definitions = [word for name, value in values.items() for word in ("-D", f"{name}={value}")]
    return [_PROGRAM, *definitions, "-p", "\n".join(rules), *command]
