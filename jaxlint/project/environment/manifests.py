"""Finds what a project's requirement and lock files say about JAX, each in its own format."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

from jaxlint.config import Version
from jaxlint.config.text import read_text
from jaxlint.diagnostics import JaxlintError
from jaxlint.project.files.reading import SourceError, listing

LOCKS = (
    "uv.lock",
    "poetry.lock",
    "pdm.lock",
    "pylock.toml",
    "pixi.lock",
    "conda-lock.yml",
    "Pipfile.lock",
)
_MANIFEST = (
    r"(.*requirements.*|constraints)\.(txt|in)|pyproject\.toml|pixi\.toml|Pipfile"
    r"|setup\.(cfg|py)|(environment|conda|env)([-_.].*)?\.ya?ml"
)
_STRUCTURED = (".toml", "Pipfile", ".cfg", ".py", ".yml", ".yaml")
_RELEASE = r"(\d{1,4})\.(\d{1,4})\.(\d{1,4})"
# A lock can take a second to parse, and each format spells its entry in one way.
_LOCKED = (
    rf"""(?m)^\s*name *= *["']jax["'].*\s+version *= *["']{_RELEASE}""",
    rf"/jax-{_RELEASE}[^/\s]*\.(?:conda|whl|tar\.)",
    rf""""jax": *\{{[^}}]*"version": *"=={_RELEASE}""",
)


class Dialect(Enum):
    # The text is a whole requirement, as in `jax[cpu]>=0.4`.
    PEP_508 = "PEP 508"
    # The text is a constraint on the version alone, as in `^0.4.20` or `0.4.*`.
    POETRY = "Poetry"
    CONDA = "conda"


class Declaration(NamedTuple):
    dialect: Dialect
    text: str


def locked(path: str) -> Version | None:
    """A lock can hold one version for each Python; the oldest raises the fewest errors."""
    if not (text := _text(path)):
        return None
    pins = next(filter(None, (re.findall(pattern, text) for pattern in _LOCKED)), [])
    return min((tuple(map(int, pin)) for pin in pins), default=None)


def is_workspace_of(folder: str, member: str) -> bool:
    """Whether a folder declares a workspace, or has a lock that installs a project below it."""
    for name in ("pyproject.toml", "pixi.toml"):
        text = _text(os.path.join(folder, name))
        if "workspace" in text and any("workspace" in k[:3] for k, _ in _entries(_toml(text), ())):
            return True
    relative = re.escape(os.path.relpath(member, folder).replace(os.sep, "/"))
    named = rf"""(?m)["'\s](\./)?{relative}/?(["']|$)"""
    locks = filter(None, (_text(os.path.join(folder, name)) for name in LOCKS))
    return any(re.search(named, text) for text in locks)


def files(root: str) -> list[str]:
    """The files in which a project may declare its requirements."""
    found = [os.path.join(root, n) for n in listing(root) if re.fullmatch(_MANIFEST, n)]
    folder = os.path.join(root, "requirements")
    found += (os.path.join(folder, n) for n in listing(folder) if n.endswith((".txt", ".in")))
    return sorted(found)


def declarations(root: str) -> Iterator[Declaration]:
    """All that may be a requirement on JAX."""
    for path, text in passages(root):
        yield from _structured(path, text) if path.endswith(_STRUCTURED) else _requirement(text)


def passages(root: str) -> Iterator[tuple[str, str]]:
    """The text that those come from: a whole file that has a structure, or a line of a list."""
    pending = files(root)
    for path in pending:
        text = _text(path)
        if path.endswith(_STRUCTURED):
            if "jax" in text.lower():
                yield path, text
            continue
        for line in _lines(text):
            if included := re.fullmatch(r"(?:-[rc]|--requirement|--constraint)[ =]*(.+)", line):
                other = os.path.normpath(os.path.join(os.path.dirname(path), included[1]))
                pending += [other] * (other not in pending)
            elif "jax" in line.lower():
                yield path, line


def _text(path: str) -> str:
    try:
        return read_text(path) if os.path.isfile(path) else ""
    except JaxlintError:
        return ""  # Another tool's file is not ours to complain about.


def _lines(text: str) -> list[str]:
    """The logical lines of pip's format, without their comments."""
    joined = re.sub(r"(?m)(^|\s)#.*", "", text).replace("\\\n", " ")
    return [line.strip() for line in joined.split("\n")]


def _requirement(line: object) -> Iterator[Declaration]:
    if isinstance(line, str) and re.match(r"(?i)\s*jax(?![\w.-])", line):
        # What follows a requirement in pip's format is an option, such as a hash.
        yield Declaration(Dialect.PEP_508, re.split(r"\s--?[a-z]", line)[0].strip())


def _structured(path: str, text: str) -> Iterator[Declaration]:
    if path.endswith(".py"):
        return _setup_script(path, text)
    if path.endswith(".cfg"):
        return _setup_config(text)
    return _conda_environment(text) if path.endswith((".yml", ".yaml")) else _manifest(text)


def _setup_script(path: str, text: str) -> Iterator[Declaration]:
    import ast

    from jaxlint.project.files.parsing import parse

    try:
        tree = parse(path, text)
    except SourceError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            for line in _lines(node.value):
                yield from _requirement(line)


def _setup_config(text: str) -> Iterator[Declaration]:
    import configparser

    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read_string(text)
    except configparser.Error:
        return
    for section in config.sections():
        for value in config[section].values() if section.startswith("options") else ():
            for line in _lines(value):
                yield from _requirement(line)


def _conda_environment(text: str) -> Iterator[Declaration]:
    import yaml

    try:
        content = yaml.safe_load(text)
    except yaml.YAMLError:
        return
    listed = content.get("dependencies") if isinstance(content, dict) else None
    for keys, entry in _entries(listed, ()):
        if keys == ("pip",):
            yield from _requirement(entry)
        elif found := re.fullmatch(r"(?i)(?:\S+::)?jax(?![\w.-])\s*(.*)", str(entry)):
            yield Declaration(Dialect.CONDA, found[1])


def _toml(text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}


def _manifest(text: str) -> Iterator[Declaration]:
    """Tools list requirements, or map a package's name to its constraint."""
    for keys, entry in _entries(_toml(text), ()):
        if not isinstance(entry, str) or not any(map(_holds_requirements, keys)):
            continue
        *_, table, name = ("", *(keys[:-1] if keys[-1] == "version" else keys))
        if name.lower() == "jax" and _holds_requirements(table) and not entry[:1].isalpha():
            is_conda = (
                "poetry" not in keys and table.endswith("dependencies") and "pypi" not in table
            )
            yield Declaration(Dialect.CONDA if is_conda else Dialect.POETRY, entry)
        else:
            yield from _requirement(entry)


def _holds_requirements(key: str) -> bool:
    return "dependenc" in key or key.endswith("packages") or key.startswith("requires")


def _entries(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    """Every scalar in nested tables and lists, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _entries(item, (*keys, str(key)))
    elif isinstance(value, list):
        for item in value:
            yield from _entries(item, keys)
    else:
        yield keys, value
