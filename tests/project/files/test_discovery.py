"""Which files a walk of a project finds."""

from pathlib import Path

import pytest
from support.folder import posix

from jaxlint.config import Settings
from jaxlint.project.files import discovery


def discovered(folder, *paths, **fields):
    named = [str(folder / path) for path in paths or ["."]]
    files = discovery.discover(named, Settings(str(folder.root), **fields))
    return [Path(file).relative_to(folder.root).as_posix() for file in files]


@pytest.mark.parametrize("repository", [True, False])
def test_a_walk_skips_ignored_files_and_environments(folder, repository):
    kept = ["a.py", "dist/__init__.py", "n.ipynb", "src/keep_gen.py", "src/é b.py"]
    skipped = ["out/a.py", "src/x_gen.py", "src/local.py", "e/lib/a.py", "c/a.py", "a.txt"]
    skipped += ["e/pyvenv.cfg", "c/conda-meta/history", ".ipynb_checkpoints/n.ipynb", "_build/a.py"]
    ignores = {".gitignore": "out/\r\n*_gen.py\r\n[z-a]\r\n", "src/.gitignore": "/local.py\n!keep*"}
    folder.write(dict.fromkeys(kept + skipped, "") | ignores)
    if repository:
        folder.git("init")
    assert discovered(folder) == kept
    assert discovered(folder, "src") == kept[-2:]
    assert discovered(folder, "out", "a.txt", "a.txt") == ["a.txt", "out/a.py"]
    assert discovered(folder, "a.py", "src", exclude=("a.py", "src")) == []


@posix
def test_links_neither_loop_nor_double_a_file(folder):
    folder.write({"a/real.py": "", "../outside.py": ""})
    for name, target in {"a/up": "..", "twin.py": "a/real.py", "o.py": "../outside.py"}.items():
        (folder / name).symlink_to(target)
    assert discovered(folder) == ["a/real.py", "o.py"]


def test_discovery_runs_no_program_that_a_repository_names(folder):
    folder.write({"a.py": ""}).git("init")
    folder.git("add", "a.py")
    folder.git("config", "core.fsmonitor", "touch ran; false")
    assert discovered(folder) == ["a.py"]
    assert not (folder / "ran").exists()
