"""Call a jitted function that no witness reached, on arguments from a call site or from guesses."""

from __future__ import annotations

import ast
import contextlib
import inspect
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

from .. import faults, journal
from ..journal import job
from ..protocol import Event, Task, matches, names_a_tracer
from ..watch import calls, identity, patches
from . import guesses
from .guesses import Options
from .specs import SIZE, Spec, make

_SHAPES: tuple[list[int], ...] = ([SIZE], [SIZE, SIZE], [], [SIZE] * 3, [3], [2], [SIZE] * 4)
_MOST_TRIES = 40
# How many sets of random values are compared, once the shapes are settled.
_DRAWS = 8


class _Site(NamedTuple):
    function: Callable[..., Any]
    namespace: dict[str, Any]
    # The arguments that the call site spells out.
    known: dict[str, Any]
    # Parameters in order, up to the last that is passed by position.
    positional: list[str]
    # What is left to choose.
    open: dict[str, Options]
    static: set[str]


def call(task: Task, namespace: dict[str, Any]) -> None:
    try:
        site = _prepare(task, namespace)
    except Exception as error:
        reason = f"`{task['callee']}` could not be made ready to call"
        journal.emit({"kind": "skipped", "reason": reason, "fault": faults.describe(error)})
        return
    if site is None:
        return
    declared = all(options.declared for options in site.open.values())
    journal.inputs = "declared" if declared else "guessed"
    recipe = task.get("recipe") or _search(site)
    if recipe and job["snapshots"]:
        journal.emit({"kind": "recipe", "recipe": recipe})
        calls.progress = calls.Progress()
        for seed in range(_DRAWS if site.open else 1):
            for event in _try(site, recipe, seed):
                # Random values need not be valid ones.
                if "fault" in event:
                    event["doubt"] = "the arguments were made up"
                journal.emit(event)


def _prepare(task: Task, module: dict[str, Any]) -> _Site | None:
    scope = dict(module)
    for statement in task.get("setup", []):
        with contextlib.suppress(Exception):
            exec(statement, scope)
    named = eval(task["callee"], scope) if task["callee"] else None
    jitted = next(
        (
            j
            for j in reversed(patches.made)
            for t in task["targets"]
            if matches(t, j._jaxlint_about)
        ),
        None,
    )
    function = named if task["callee"] else jitted
    if not callable(function):
        return None
    own = identity.project_function(function)
    if "arguments" in task and jitted and not _is_same(function, jitted):
        return None
    parameters = inspect.signature(function).parameters
    names = [
        n for n, p in parameters.items() if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
    ]
    texts = dict(zip(names, task.get("arguments", []), strict=False))
    if len(texts) < len(task.get("arguments", [])):
        return None
    positional = list(texts)
    if "arguments" in task:
        texts.update(task["keywords"])
    else:
        texts = {name: None for name, p in parameters.items() if guesses.is_required(p)}
        positional = [name for name in names if name in texts]
    known = {}
    for name, text in texts.items():
        if text is not None:
            with contextlib.suppress(Exception):
                known[name] = eval(text, scope)
    namespace = own.__globals__ if own else module
    static = _static_names(jitted, names)
    unknown = inspect.Parameter("_", inspect.Parameter.KEYWORD_ONLY)
    open_ = {
        name: _options(parameters.get(name, unknown), own, namespace, name in static)
        for name in texts
        if name not in known
    }
    return _Site(function, namespace, known, positional, open_, static)


def _is_same(function: Any, jitted: patches.Jitted) -> bool:
    """A call site was picked by its name alone, and may be of something else."""
    about, own = jitted._jaxlint_about, identity.project_function(function)
    if about["foreign"]:
        return isinstance(function, patches.Jitted)
    return own is not None and own.__code__.co_firstlineno == about["line"][1]


def _static_names(jitted: patches.Jitted | None, names: list[str]) -> set[str]:
    def listed(*keys: str) -> list[Any]:
        values = [jitted._jaxlint_options.get(key) for key in keys] if jitted else []
        parts = [[v] if isinstance(v, (int, str)) else v for v in values if v is not None]
        return [item for part in parts for item in part]

    numbers = listed("static_argnums", "static_broadcasted_argnums")
    return {
        *listed("static_argnames"),
        *(names[n] for n in numbers if -len(names) <= n < len(names)),
    }


def _options(
    parameter: inspect.Parameter, own: Any, scope: dict[str, Any], static: bool
) -> Options:
    owner = scope.get(own.__qualname__.partition(".")[0]) if own else None
    if parameter.name == "self" and isinstance(owner, type):
        built = guesses.instance(owner, scope)
        if built:
            numbers = {name: ["value", SIZE] for name in built[2]} if built[0] == "instance" else {}
            return Options([built, [*built[:2], numbers]] if numbers else [built], not built[2])
    return guesses.options(parameter, _definition(own), scope, static)


def _definition(own: Any) -> ast.AST | None:
    for node in ast.walk(faults.tree_of(own.__code__.co_filename)) if own else ():
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            if first == own.__code__.co_firstlineno:
                return node
    return None


def _recipes(site: _Site, hinted: list[list[int]]) -> Iterator[dict[str, Any]]:
    """The likeliest value of each parameter in each shape, then with one of them changed.

    `hinted` grows meanwhile, with shapes that the errors suggest.
    """
    best = {name: options.specs[0] for name, options in site.open.items()}
    choices: list[dict[str, Spec]] = [best]
    for rank in range(1, max((len(o.specs) for o in site.open.values()), default=0)):
        choices += [{**best, n: o.specs[rank]} for n, o in site.open.items() if rank < len(o.specs)]
    for position, choice in enumerate(choices):
        shaped = "None" in repr(choice)
        shapes = _SHAPES[: 1 if not shaped else 2 if position else None]
        for shape in itertools.chain(shapes, hinted if shaped and not position else ()):
            yield {"values": choice, "shape": shape}


def _try(site: _Site, recipe: dict[str, Any], seed: int) -> list[Event]:
    held: list[Event] = []
    journal.held = held
    try:
        random = np.random.default_rng(seed)
        values = dict(site.known)
        for name, spec in recipe["values"].items():
            values[name] = make(spec, recipe["shape"], site.namespace, random)
        site.function(*[values.pop(name) for name in site.positional], **values)
    except calls.Stop:
        pass
    except Exception as error:
        if not any("fault" in event for event in held):
            reason = "no arguments that it takes could be made"
            journal.emit({"kind": "skipped", "reason": reason, "fault": faults.describe(error)})
    finally:
        journal.held = None
    return held


def _search(site: _Site) -> dict[str, Any] | None:
    """Try arguments until some compile. If none do, report the most informative failure."""
    failures: list[Event] = []
    # The first suits `pmap`.
    hinted = [[jax.local_device_count(), SIZE]]
    for recipe in itertools.islice(_recipes(site, hinted), _MOST_TRIES):
        events, failure = _dry_try(site, recipe)
        if failure is None:
            for event in events:
                if event["kind"] == "compiled":
                    journal.emit(event)
            _try_other_flags(site, recipe)
            return recipe
        failures.append(failure)
        if len(failures) <= 2:
            sizes = {int(n) for n in re.findall(r"\b\d{1,4}\b", failure["fault"]["message"])}
            for size in sorted(sizes - {0, 1, 2, 3, SIZE, SIZE**2})[-2:]:
                hinted += [shape for shape in ([size], [SIZE, size]) if shape not in hinted]
    best = min(failures, key=_weakness)
    if not best["doubt"] and "function" in best:
        calls.reached.update((calls.key_of(f), f) for f in [best["function"], *best["inner"]])
    journal.emit(best)
    return None


def _dry_try(site: _Site, recipe: dict[str, Any]) -> tuple[list[Event], Event | None]:
    calls.progress = calls.Progress(dry=True)
    events = _try(site, recipe, 0)
    failure = next((event for event in events if "fault" in event), None)
    if failure:
        failure["doubt"] = _doubt(site, failure)
    return events, failure


def _try_other_flags(site: _Site, recipe: dict[str, Any]) -> None:
    """A static `bool` or `Literal` picks a branch, and each must compile."""
    for name, options in site.open.items():
        for spec in options.specs if options.exact and name in site.static else ():
            if spec != recipe["values"][name]:
                _, failure = _dry_try(site, {**recipe, "values": {**recipe["values"], name: spec}})
                if failure and not failure["doubt"]:
                    journal.emit(failure)


def _weakness(event: Event) -> tuple[bool, ...]:
    fault = event["fault"]
    return (
        bool(event["doubt"]),
        not event.get("eager"),
        not names_a_tracer(fault),
        not fault["frames"],
    )


def _doubt(site: _Site, event: Event) -> str:
    """Why a wrong guess could explain this failure; empty if it could not."""
    guessed = [name for name, options in site.open.items() if not options.declared]
    fault = event["fault"]
    exact = all(options.exact for options in site.open.values()) and (site.open or site.known)
    if exact and fault["cause"] == "tracing" and "NoneType" not in fault["message"]:
        return ""
    if not event.get("eager"):
        return "other shapes or types might compile"
    # A library's jit decides by type what to trace, so there any guess may be the cause.
    direct = isinstance(getattr(site.function, "__func__", site.function), patches.Jitted)
    chosen = [name for name in guessed if name in site.static or name == "self" or not direct]
    if chosen:
        return f"another value of `{chosen[0]}` might compile"
    if guessed and (faults.tests_a_bare_value(fault) or not fault["frames"]):
        return "None or a container in place of an array might compile"
    return ""
