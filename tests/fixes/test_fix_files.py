"""Writing fixed files, and patches that git takes."""

import errno
import os
import subprocess
from pathlib import Path

import pytest

from jaxlint.rewrite import files


def change(path: Path, before: bytes = b"old\n", after: bytes = b"new\n") -> dict:
    path.write_bytes(before)
    return {str(path): (before, after)}


def test_mode_and_symlink_are_kept(tmp_path: Path) -> None:
    target, link = tmp_path / "real.py", tmp_path / "link.py"
    link.symlink_to(target)
    changes = change(link)
    target.chmod(0o751)
    files.write(changes)
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new\n", 0o751)
    assert sorted(os.listdir(tmp_path)) == ["link.py", "real.py"]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: path.write_bytes(b"edited\n"), "changed after it was read"),
        (lambda path: path.chmod(0o444), "read-only"),
        (Path.unlink, "No such file"),
    ],
)
def test_nothing_is_written_if_one_file_cannot_be(tmp_path: Path, spoil, reason) -> None:
    a, b = tmp_path / "a.py", tmp_path / "b.py"
    changes = change(a) | change(b)
    spoil(b)
    with pytest.raises(files.CannotWrite) as raised:
        files.write(changes)
    assert raised.value.path == str(b) and reason in raised.value.reason
    assert a.read_bytes() == b"old\n"
    assert not b.exists() or b.read_bytes() != b"new\n"
    assert not list(tmp_path.glob(".*"))


def test_a_write_that_fails_half_way_is_undone(tmp_path: Path, monkeypatch) -> None:
    a, b = tmp_path / "a.py", tmp_path / "b.py"
    changes = change(a) | change(b)
    replace = os.replace

    def busy(source: str, target: str) -> None:
        if target == str(b):
            raise OSError(errno.EBUSY, "Device or resource busy")
        replace(source, target)

    monkeypatch.setattr(os, "replace", busy)
    with pytest.raises(files.CannotWrite):
        files.write(changes)
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {b"old\n"}


def test_git_applies_the_patch(tmp_path: Path) -> None:
    changes = {
        **change(tmp_path / "with space.py", b"a\r\nb\r\n", b"a\r\nc\r\n"),
        **change(tmp_path / 'quo"te\t.py', b"a\n\x0cb", b"a\n\x0cc"),
        **change(tmp_path / "é.py", b"# \xe9\na\rb\r", b"# \xe9\na\rc\r"),
    }
    patch = files.patch(changes, str(tmp_path))
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["git", "apply"], input=patch, cwd=tmp_path, check=True, capture_output=True)
    assert all(Path(path).read_bytes() == after for path, (_, after) in changes.items())
