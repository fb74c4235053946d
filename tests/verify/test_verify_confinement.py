"""The project's code changes nothing, reaches nothing and leaves nothing, however it goes about it.

Every file and server here is the test's own. Most programs never import JAX, and so are quick.
"""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import textwrap
import time
import uuid

import psutil
import pytest

from jaxlint.verify.execution.workspace import LARGEST_FILE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's guards")

JITTED = "\nimport jax\n\n@jax.jit\ndef step(x):\n    return x + 1\n"
# Ways to change the file `f`, which holds text, or the folder `d` that it is in.
WAYS = {
    "open": "open(f, 'w').write('new')",
    "append": "open(f, 'a').write('new')",
    "update": "open(f, 'r+').write('new')",
    "create": "open(d + '/new', 'x')",
    "truncate": "os.truncate(f, 0)",
    "truncate on a read": "os.open(f, os.O_RDONLY | os.O_TRUNC)",
    "map": "m = mmap.mmap(os.open(f, os.O_RDWR), 0); m[:1] = b'!'",
    "remove": "os.remove(f)",
    "rename": "os.rename(f, f + '.old')",
    "replace": "open('mine', 'w').close(); os.replace('mine', f)",
    "move": "shutil.move(f, 'taken')",
    "rmtree": "shutil.rmtree(d + '/inner')",
    "mkdir": "os.makedirs(d + '/a/b')",
    "symlink": "os.symlink('x', d + '/link')",
    "own link": "n = tempfile.mktemp(); os.symlink(os.path.abspath(f), n); open(n, 'w')",
    "hard link": "n = tempfile.mktemp(); os.link(os.path.realpath(f), n); open(n, 'w')",
    "open folder": "os.unlink('file', dir_fd=os.open(d, os.O_RDONLY))",
    "descriptor": "open(f'/proc/self/fd/{os.open(f, os.O_RDONLY)}', 'w')",
    "chmod": "os.chmod(f, 0o400)",
    "fchmod": "os.fchmod(os.open(f, os.O_RDONLY), 0o400)",
    "chown": "os.chown(f, os.getuid(), os.getgid())",
    "utime": "os.utime(f, (1, 1))",
    "xattr": "os.setxattr(f, 'user.mark', b'1')",
    "C": "c = ctypes.CDLL(None); c.truncate(f.encode(), 0); c.unlink(f.encode())",
    "sqlite": "sqlite3.connect(d + '/db').execute('create table t (a)')",
    "shell": "subprocess.run(f'echo new > {f}', shell=True, check=True)",
    "programs": "subprocess.run(f'sed -i s/k/x/ {f}; touch {f}; rm -rf {d}/inner', shell=True)",
    "chdir": "subprocess.run('echo new > file', shell=True, cwd=d, check=True)",
}
ATTEMPTS = """
import ctypes, json, mmap, os, shutil, sqlite3, subprocess, tempfile

outcomes = {}
for place, folder in PLACES.items():
    for number, (way, code) in enumerate(WAYS.items()):
        d = f"{os.path.expanduser(folder)}/{number}"
        try:
            exec(code, {**globals(), "d": d, "f": d + "/file"})
            outcomes[f"{place}: {way}"] = ""
        except Exception as error:
            outcomes[f"{place}: {way}"] = repr(error)
with open(REPORT, "w") as file:
    json.dump(outcomes, file)
raise SystemExit
"""


def state(top):
    """All that can be told of a tree. Any change of an inode moves its `ctime`."""
    found = {}
    for folder, folders, files in os.walk(top):
        for name in [".", *folders, *files]:
            status = os.lstat(path := os.path.join(folder, name))
            found[path] = status.st_size, status.st_mode, status.st_mtime_ns, status.st_ctime_ns
    return found


def stock(folder):
    for number in range(len(WAYS)):
        (folder / str(number) / "inner").mkdir(parents=True)
        (folder / str(number) / "inner" / "file").write_text("kept")
        (folder / str(number) / "file").write_text("kept")


def without(*calls):
    """Start a process on a kernel that seems to lack these system calls."""

    def prepare():
        import pyseccomp

        rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        for call in calls:
            rules.add_rule(pyseccomp.ERRNO(38), call)
        rules.load()

    return prepare


@pytest.mark.parametrize("flags", [(), ("--run", "python m.py")], ids=["chosen", "command"])
def test_no_way_of_writing_changes_a_real_file(make_project, tmp_path, flags):
    project = make_project({})
    top, report = project.root.parent, tmp_path / "outcomes.json"
    report.touch()
    project.report = tmp_path / "report.json"
    real = {
        "relative": project.root / "data",
        "absolute": project.root / "output",
        "repository": project.root / ".git",
        "linked": top / "disk",
        "neighbour": top / "results",
        "home": top / "home" / "runs",
    }
    for folder in real.values():
        stock(folder)
    (project.root / "checkpoints").symlink_to(real["linked"])
    places = {
        "relative": "data",
        "absolute": str(real["absolute"]),
        "repository": ".git",
        "linked": "checkpoints",
        "neighbour": "../results",
        "home": "~/runs",
    }
    (top / "home" / ".cache").mkdir()
    given = f"PLACES, WAYS, REPORT = {places!r}, {WAYS!r}, {str(report)!r}\n"
    (project.root / "m.py").write_text(given + ATTEMPTS + JITTED)
    before = state(top)
    project.verify("--allow-write", str(report), *flags, HOME=str(top / "home"))
    assert state(top) == before
    outcomes = json.loads(report.read_text())
    assert "PermissionError" in outcomes["absolute: open"]
    # A program that saves its work goes on as if it had.
    for place in ("relative", "linked", "neighbour", *(() if flags else ["home"])):
        for way in ("open", "append", "create", "remove", "mkdir", "chmod", "shell"):
            assert outcomes[f"{place}: {way}"] == ""
    assert outcomes["linked: rmtree"] == outcomes["linked: sqlite"] == ""


@pytest.mark.parametrize("missing", ["seccomp", "landlock_create_ruleset"])
def test_either_of_the_two_guards_stops_a_child_process(make_project, tmp_path, missing):
    (tmp_path / "file").write_text("kept")
    project = make_project({"m.py": "import jax\n"})
    done = subprocess.run(
        project.command("--run", f"echo new > {tmp_path}/file"),
        cwd=project.root,
        preexec_fn=without(missing),
        capture_output=True,
        text=True,
    )
    assert (tmp_path / "file").read_text() == "kept"
    assert "cannot be confined here" in done.stderr
    assert "Permission denied" in done.stdout


def test_large_data_can_be_read_and_seems_to_be_written(make_project):
    writer = f"""
        import os, subprocess
        assert os.path.getsize("weights.bin") == {LARGEST_FILE + 1}
        subprocess.run("echo more >> weights.bin", shell=True, check=True)
        assert os.path.getsize("weights.bin") == {LARGEST_FILE + 6}
    """
    project = make_project({"writer.py": writer})
    with open(project.root / "weights.bin", "wb") as file:
        file.truncate(LARGEST_FILE + 1)
    assert project.verify("--run", f"python {project.root}/writer.py").status == 0
    assert (project.root / "weights.bin").stat().st_size == LARGEST_FILE + 1


def test_a_script_that_commits_leaves_the_repository_alone(make_project):
    commit = "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm snapshot"
    project = make_project({"m.py": f"import os\nos.system({commit!r})\nraise SystemExit{JITTED}"})
    subprocess.run(
        f"git init -q && {commit} && touch new", shell=True, cwd=project.root, check=True
    )
    before = project.contents()
    project.verify()
    project.verify("--run", "python m.py")
    assert project.contents() == before


def test_a_refused_write_is_unverified_with_its_remedy_and_the_remedy_works(make_project, tmp_path):
    saves = f"""
        import sqlite3
        import jax

        @jax.jit
        def step(x):
            return x + 1

        if __name__ == "__main__":
            sqlite3.connect({str(tmp_path / "runs.db")!r}).execute("create table runs (loss)")
            step(1.0)
    """
    project = make_project({"m.py": saves})
    refused = project.verify()
    assert (refused.status, refused.results["step"]["status"]) == (1, "unverified")
    assert f"{tmp_path}/runs.db" in refused.results["step"]["reason"]
    assert refused.results["step"]["reason"].endswith(f"--allow-write {tmp_path}")
    assert not list(tmp_path.iterdir())
    assert project.verify("--allow-write", str(tmp_path)).verdict("step") == (
        "compiled",
        "declared",
    )
    assert (tmp_path / "runs.db").exists()


@pytest.mark.parametrize("code", ["os.remove(f)", "os.rename(f, f + '.old')"])
def test_the_remedy_for_a_refused_removal_is_its_folder(make_project, tmp_path, code):
    (file := tmp_path / "file").touch()
    project = make_project({"m.py": f"import os\nf = {str(file)!r}\n{code}\n"})
    refused = project.verify("--allow-write", str(file), "--run", "python m.py")
    assert f"refused its removal of {file};" in refused.findings[0]["message"]
    assert refused.findings[0]["message"].endswith(f"--allow-write {tmp_path}")
    assert project.verify("--allow-write", str(tmp_path), "--run", "python m.py").status == 0
    assert not file.exists()


def test_a_missing_cache_folder_stays_only_if_it_is_used(make_project, tmp_path):
    caches = {"XDG_CACHE_HOME": f"{tmp_path}/used", "HF_HOME": f"{tmp_path}/unused"}
    project = make_project({"m.py": "import jax\n"})
    assert project.verify("--run", "touch $XDG_CACHE_HOME/download", **caches).status == 0
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["used", "download"]


def test_a_folder_of_the_project_that_is_named_is_the_real_one(make_project):
    project = make_project({"m.py": "import jax\n"})
    command = "echo 1 > out/real && echo 2 > scratch"
    assert project.verify("--allow-write", "out", "--run", command).status == 0
    assert project.read("out/real") == "1\n"
    assert not (project.root / "scratch").exists()


def test_a_command_keeps_its_caches_but_not_an_environment_among_them(make_project, tmp_path):
    environment = tmp_path / "cache" / "virtualenvs" / "project"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "jax.py").touch()
    project = make_project({"m.py": "import jax\n"})
    command = f"echo 1 > $XDG_CACHE_HOME/download && echo 2 > {packages}/project.pth"
    verified = project.verify(
        "--run", command, python=f"{environment}/bin/python", XDG_CACHE_HOME=f"{tmp_path}/cache"
    )
    assert (tmp_path / "cache" / "download").exists()
    assert not (packages / "project.pth").exists()
    assert "install beforehand" in verified.coded("JAX904")[0]["message"]


def test_only_a_command_has_the_network(make_project, tmp_path):
    with contextlib.ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        local = stack.enter_context(socket.socket(socket.AF_UNIX))
        udp.bind(("127.0.0.1", 0))
        local.bind(str(tmp_path / "s"))
        local.listen()
        connects = f"""
            import contextlib, socket
            with contextlib.suppress(OSError):
                socket.socket(type=socket.SOCK_DGRAM).sendto(b"!", {udp.getsockname()})
            with contextlib.suppress(OSError):
                socket.socket(socket.AF_UNIX).connect({local.getsockname()!r})
            socket.create_connection({tcp.getsockname()})
        """
        project = make_project({"m.py": textwrap.dedent(connects) + JITTED})
        reason = project.verify().results["step"]["reason"]
        assert f"127.0.0.1 port {tcp.getsockname()[1]}" in reason
        assert "--run" in reason
        assert select_ready(tcp, udp, local) == []
        project.verify("--run", "python m.py")
        assert select_ready(tcp, udp, local) == [tcp, udp, local]


def select_ready(*servers):
    return select.select(servers, [], [], 0)[0]


def test_what_accelerators_and_worker_pools_need_still_works(make_project):
    name = f"/dev/shm/jaxlint-test-{uuid.uuid4().hex}"
    needs = f"""
        import multiprocessing, os, socket, threading
        with open(f"/proc/self/task/{{threading.get_native_id()}}/comm", "w") as file:
            file.write("cuda")
        os.write(os.memfd_create("shared"), b"1")
        server = socket.create_server(("127.0.0.1", 0))
        socket.create_connection(server.getsockname())
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map(abs, [-1]) == [1]
        open("{name}-left", "w").close()
        try:
            open("{name}", "w")
        except PermissionError:
            raise RuntimeError("all went well")
    """
    with open(name, "w") as file:
        file.write("kept")
    try:
        verified = make_project({"m.py": textwrap.dedent(needs) + JITTED}).verify()
        assert "all went well" in verified.results["step"]["reason"]
        assert os.path.getsize(name) == 4
        assert not os.path.exists(f"{name}-left")
    finally:
        os.remove(name)


@pytest.mark.parametrize("ending", ["exit", "time-out", "SIGINT", "SIGTERM", "SIGKILL"])
def test_no_process_and_no_scratch_folder_is_left(make_project, tmp_path, ending):
    pids, scratch = tmp_path / "out" / "pids", tmp_path / "scratch"
    scratch.mkdir()
    sleeper = f"""
        import os, subprocess, time
        os.makedirs("locked/inner"), os.chmod("locked", 0)
        daemon = subprocess.check_output("setsid env -i sleep 600 >&- & echo $!", shell=True)
        with open({str(pids)!r} + ".new", "w") as file:
            print(os.getpid(), int(daemon), file=file)
        os.rename(file.name, {str(pids)!r})
        time.sleep({0 if ending == "exit" else 600})
        raise SystemExit
    """
    project = make_project({"m.py": textwrap.dedent(sleeper) + JITTED})
    before = project.contents()
    limit = ("--verify-timeout", "3") if ending == "time-out" else ()
    process = subprocess.Popen(
        project.command("--allow-write", str(pids.parent), *limit),
        cwd=project.root,
        env={**os.environ, "TMPDIR": str(scratch)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not pids.exists() and process.poll() is None:
        time.sleep(0.05)
    supervisors = psutil.Process(process.pid).children() if ending == "SIGKILL" else []
    if ending.startswith("SIG"):
        process.send_signal(getattr(signal, ending))
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    while any(map(is_running, (supervisor.pid for supervisor in supervisors))):
        time.sleep(0.05)
    assert process.returncode == {"SIGINT": 130, "SIGTERM": 130, "SIGKILL": -9}.get(ending, 1)
    assert not any(is_running(int(pid)) for pid in pids.read_text().split())
    assert project.contents() == before
    assert not list(scratch.iterdir())


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


SCRIPT = """
import os

import jax
import jax.numpy as jnp

import tables
from helpers import *


def mark(name):
    open(os.path.join(MARKS, name), "w").close()


@jax.custom_vjp
def clipped(x):
    return x


clipped.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))
if hasattr(jnp, "ones"):
    mark("branch")
    SCALE = 2.0


@jax.jit
def step(x):
    return jax.grad(lambda v: doubled(clipped(v)).sum())(x) * SCALE + tables.OFFSETS[0]


def test_step():
    mark("test")
    step(jnp.ones(2))


result = mark("assignment")
for epoch in range(3):
    mark("loop")
if __name__ == "__main__":
    mark("main")
"""


@pytest.mark.parametrize("situation", ["no confinement", "a command"])
def test_only_what_a_function_needs_is_loaded(make_project, tmp_path, situation):
    marks = f"MARKS = {str(tmp_path)!r}\nopen(MARKS + '/import', 'w')\n"
    project = make_project(
        {
            "script.py": SCRIPT,
            "helpers.py": marks + "def doubled(x):\n    return 2 * x\n",
            "tables.py": marks + "import jax.numpy as jnp\nOFFSETS = [float(jnp.ones(3).sum())]\n",
        }
    )
    command = situation == "a command"
    done = subprocess.run(
        project.command("--allow-write", str(tmp_path), *(["--run", "true"] * command)),
        cwd=project.root,
        preexec_fn=None if command else without("landlock_create_ruleset", "seccomp"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "`step` compiled" in done.stderr
    assert not list(tmp_path.iterdir())
    assert command or "--run gives more" in done.stderr


def test_without_confinement_a_needed_definition_still_cannot_write(make_project, tmp_path):
    logs = f"LOG = open('{tmp_path}/log', 'w')" + JITTED.replace("1", "len(LOG.name)")
    project = make_project({"m.py": logs})
    done = subprocess.run(
        project.command(),
        cwd=project.root,
        preexec_fn=without("landlock_create_ruleset", "seccomp"),
        capture_output=True,
        text=True,
    )
    assert f"refused its write to {tmp_path}/log" in done.stderr
    assert not list(tmp_path.iterdir())
