"""A pytest plugin that logs the exceptions which pytest catches under `--run "pytest ..."`."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from . import boot, faults, journal
from .watch import coverage


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Generator[None, Any, None]:
    """A `conftest.py` that raises ends pytest before any test or report."""
    outcome = yield
    if outcome.excinfo:
        error = outcome.excinfo[1]
        faults.report_uncaught(error.__cause__ or error)


def pytest_runtest_logstart() -> None:
    journal.emit({"kind": "alive"})
    boot.seed()
    coverage.start()


def pytest_exception_interact(call: Any) -> None:
    error = call.excinfo.value
    # A module that cannot be collected is reported with its own exception as the cause.
    wrapped = type(error).__name__ == "CollectError" and error.__cause__
    faults.report_uncaught(wrapped or error)
