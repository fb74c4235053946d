import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.folder import Folder  # noqa: E402
from support.pages import Page  # noqa: E402

# The Markdown in these folders has formats of its own, which their tests read.
OTHER_FORMATS = {"fixes", "verify"}


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".md" and file_path.name != "README.md":
        top = file_path.relative_to(Path(__file__).parent).parts[0]
        if top not in OTHER_FORMATS:
            return Page.from_parent(parent, path=file_path)
    return None


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    """No test reads or fills the cache of the user who runs them."""
    cache = tmp_path_factory.mktemp("cache")
    os.environ.update(XDG_CACHE_HOME=str(cache), JAXLINT_CACHE_DIR=str(cache / "jaxlint"))


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path.resolve())
