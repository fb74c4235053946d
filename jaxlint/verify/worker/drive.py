"""Import one module, and carry out the runner's tasks in it."""

from __future__ import annotations

import ast
import contextlib
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import signal
import sys
import time
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from . import boot, definitions, faults, journal
from .journal import job
from .protocol import NOTEBOOK_CODE, Target, Task, is_main_block, matches

# A witness is stopped once it has shown nothing new for so many calls, or seconds. It gets the
# second figure of each pair while some function that it was run for has not been reached.
_IDLE_CALLS = (100, 10_000)
_IDLE_SECONDS = (5.0, 15.0)
# Modules that ran at least in part, which Python forgets when their import raises.
_loaded: dict[str, ModuleType] = {}


def main() -> None:
    path = faults.source_path(job["module"])
    sys.argv = [path]
    module: ModuleType | None = None
    for task in job["tasks"]:
        targets = task["targets"]
        if task["kind"] == "call" and targets and all(map(_is_reached, targets)):
            continue
        journal.task, journal.inputs = task["name"], "declared"
        journal.emit({"kind": "begin"})
        boot.seed()
        if module is None:
            name = _module_name(path)
            with _patiently(targets) as errors:
                _import(name, path)
            # What was defined before JAX refused something is still worth verifying.
            if all(faults.describe(error)["cause"] == "tracing" for error in errors):
                module = _loaded.get(name)
        elif task["kind"] == "call":
            with _patiently([]):
                places = [place for t in targets for place in (t["header"], t["wrap"])]
                definitions.load_rows(module, [p[1] for p in places if p[0] == job["module"]])
                from .arguments import invent

                invent.call(task, vars(module))
        else:
            with _patiently(targets):
                _run_witness(task, module, path)
        journal.emit({"kind": "end"})
        if module is None:
            break
    if "jax" in sys.modules:
        from .watch import calls

        calls.compile_deferred()
    # The program's threads and exit handlers are not waited for.
    os._exit(0)


def _module_name(path: str) -> str:
    """Put the module's roots on the path, as running it from the project would."""
    folder, file = os.path.split(path)
    parts = [] if file == "__init__.py" else [file.partition(".")[0]]
    home = folder
    while os.path.exists(os.path.join(home, "__init__.py")) and home.startswith(job["copy"]):
        home, package = os.path.split(home)
        parts.insert(0, package)
    relative = any(isinstance(n, ast.ImportFrom) and n.level for n in faults.tree_of(path).body)
    if relative and home == folder and home != job["copy"]:
        home, package = os.path.split(home)
        parts.insert(0, package)
    roots = [home, os.getcwd(), job["copy"], os.path.join(job["copy"], "src")]
    sys.path[:0] = [root for root in dict.fromkeys(roots) if os.path.isdir(root)]
    sys.path.append(folder)
    name = ".".join(parts)
    taken = parts[0] in sys.stdlib_module_names or parts[0] in ("jax", "numpy", "__main__")
    if path.endswith(NOTEBOOK_CODE) or name.endswith("__main__") or (taken and len(parts) == 1):
        return f"{name}_verified"
    return name


def _import(name: str, path: str) -> None:
    package = name.rpartition(".")[0]
    if package:
        importlib.import_module(package)
    if os.path.realpath(getattr(sys.modules.get(name), "__file__", None) or "") == path:
        _loaded[name] = sys.modules[name]
        return
    lazily = job["definitions_only"]
    loader = (definitions.Loader if lazily else importlib.machinery.SourceFileLoader)(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = _loaded[name] = importlib.util.module_from_spec(spec)
    if package:
        setattr(sys.modules[package], name.rpartition(".")[2], module)
    if path.endswith(NOTEBOOK_CODE) and not lazily:
        _run_notebook(module, path)
    else:
        loader.exec_module(module)


def _run_notebook(module: ModuleType, path: str) -> None:
    """As in an interactive session, a statement that raises does not stop the later ones."""
    vars(module).update(display=print, __name__="__main__")
    sys.modules["__main__"] = module
    os.chdir(os.path.dirname(path))
    tree = faults.tree_of(path)
    for statement in tree.body:
        try:
            _execute([statement], module, path)
        except (Exception, SystemExit) as error:
            faults.report_uncaught(error)


def _execute(statements: list[ast.stmt], module: ModuleType, path: str) -> None:
    future = vars(module).get("annotations")
    flags = getattr(future, "compiler_flag", 0) | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code = compile(ast.Module(statements, []), path, "exec", flags=flags, dont_inherit=True)
    _finish(eval(code, vars(module)))


def _finish(result: Any) -> None:
    if inspect.iscoroutine(result):
        import asyncio

        asyncio.run(result)


def _run_witness(task: Task, module: ModuleType, path: str) -> None:
    if task["kind"] == "main":
        for node in faults.tree_of(path).body:
            if isinstance(node, ast.If) and is_main_block(node):
                _execute(node.body, module, path)
        return
    owner, _, name = task["callee"].rpartition(".")
    if (owner or name) not in vars(module):
        return
    holder: Any = module
    if owner:
        test_class = getattr(module, owner)
        if hasattr(test_class, "setUpClass"):
            test_class.setUpClass()
            holder = test_class(name)
            holder.setUp()
        else:
            holder = test_class()
            if hasattr(holder, "setup_method"):
                wanted = len(inspect.signature(holder.setup_method).parameters)
                holder.setup_method(*[getattr(holder, name)][:wanted])
    _finish(getattr(holder, name)())


def _watcher() -> Any:
    return sys.modules.get(f"{__package__}.watch.calls")


def _is_reached(target: Target) -> bool:
    calls = _watcher()
    return bool(calls) and any(matches(target, function) for function in calls.reached.values())


@contextlib.contextmanager
def _patiently(targets: list[Target]) -> Iterator[list[BaseException]]:
    """Run a task until it ends, has nothing more to show, or raises what the list then holds."""
    errors: list[BaseException] = []

    def check(*_: Any) -> None:
        calls = _watcher()
        # The reference run stops when it has as many calls as the other.
        if not hasattr(calls, "compile_deferred") or job["eager"] or not targets:
            return
        calls.progress.check = check
        if calls.is_nested() or not calls.progress.signatures:
            return
        waiting = not all(map(_is_reached, targets))
        idle = time.monotonic() - calls.progress.last_news
        if calls.progress.idle_calls > _IDLE_CALLS[waiting] or idle > _IDLE_SECONDS[waiting]:
            calls.progress.last_news = time.monotonic()
            raise calls.Stop

    if _watcher():
        _watcher().progress = _watcher().Progress(check=check)
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, check)
        # SA_RESTART: a system call that waits for the broker must not fail with EINTR.
        signal.siginterrupt(signal.SIGALRM, False)
        signal.setitimer(signal.ITIMER_REAL, 0.5, 0.5)
    try:
        yield errors
    except BaseException as error:
        stopped = _watcher() and isinstance(error, _watcher().Stop)
        if not stopped:
            errors.append(error)
            faults.report_uncaught(error)
    finally:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_REAL, 0)
