from pathlib import Path

import pytest

from jaxlint.driver import jobs


@pytest.fixture
def store(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("store")
    monkeypatch.setenv("JAXLINT_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def analysed(monkeypatch):
    """The names of the modules that were analysed rather than recalled."""
    names, run_job = [], jobs.run_job

    def spy(analyser, job):
        names.append(Path(job.path).name)
        return run_job(analyser, job)

    monkeypatch.setattr(jobs, "run_job", spy)
    return names
