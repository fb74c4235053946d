"""IPython's magics and shell escapes, masked so that a cell parses with no row or column moved."""

from __future__ import annotations

import re

from jaxlint.project.files.lexing import COMMENT, CONTINUATION, STRING
from jaxlint.project.files.parsing import parse
from jaxlint.project.files.reading import SourceError

# Cell magics whose body is Python that the kernel runs.
_PYTHON_CELLS = frozenset(["time", "timeit", "capture", "prun", "debug", "memit"])
# Line magics that IPython also takes without their `%`.
_AUTOMAGICS = (
    "cat|cd|conda|config|cp|env|history|load_ext|ls|mamba|matplotlib|mkdir|mv|pip|pwd|pylab|"
    "reload_ext|autoreload|rm|run|set_env|time|timeit|uv|who|whos"
)

# Colab lets comments, such as its `#@title`, stand above one. One's body may open with another.
_CELL_MAGIC = re.compile(r"(?P<comments>(?:\s*+#[^\n]*+)*+)\s*+%%(?P<name>\w*+)[^\n]*+")
_TOKEN = re.compile(rf"{STRING}|{COMMENT}|{CONTINUATION}|[()\[\]{{}}\n]")
_MAGIC = re.compile(
    rf"""(?P<indent>[ \t\f]*+)
    (?: (?P<target>[\w.,\[\]()* \t]++=[ \t]*+)?(?P<escape>[%!])
      | [?/,;]
      | [\w.*]++\?\??[ \t]*$
      | (?:{_AUTOMAGICS})[ \t]++(?!(?:if|in|is|and|or|not)\b)(?:[\w~$"']|\.\.|[-/.]-?\w)
    )
    (?:\\\n|[^\n])*+""",
    re.VERBOSE | re.MULTILINE,
)
# `%timeit -n 10 f(x)`, up to the code: in JAX notebooks it is often a function's only call.
_TIMER = re.compile(
    r"%?(?:time|timeit|prun|memit)(?:[ \t]++-(?:[nrp][ \t]*+\d++|[tcqo]++\b))*+[ \t]++"
)
# Stands for a magic's result: valid Python whose value the analysis cannot know.
UNKNOWN = 'eval("[]")'


def mask(cell: str) -> str:
    """Python with as many lines as the cell. Code that is kept stays in its columns."""
    pieces, start = [], 0
    while header := _CELL_MAGIC.match(cell, start):
        start = header.end() if header["name"] in _PYTHON_CELLS else len(cell)
        pieces += [header["comments"], "\n" * cell.count("\n", header.end("comments"), start)]
    return "".join([*pieces, _mask_lines(cell[start:])])


def _mask_lines(cell: str) -> str:
    # Only the start of a statement can be a magic: continuation lines may begin with `%` or `!=`.
    pieces, start = [], 0
    while start < len(cell):
        magic = _magic_at(cell, start)
        end = magic.end() if magic else _statement_end(cell, start)
        pieces += [_stand_in(magic) if magic else cell[start:end], cell[end : end + 1]]
        start = end + 1
    return "".join(pieces)


def _magic_at(cell: str, start: int) -> re.Match[str] | None:
    magic = _MAGIC.match(cell, start)
    if magic is None or (magic["target"] and not parses(magic["target"] + "0")):
        return None
    if magic["escape"]:
        return magic
    return None if parses(cell[magic.end("indent") : _statement_end(cell, start)]) else magic


def _statement_end(cell: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(cell, start):
        if token[0] == "\n" and depth <= 0:
            return token.start()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(cell)


def _stand_in(magic: re.Match[str]) -> str:
    prefix = magic["indent"] + (magic["target"] or "")
    command = magic[0][len(prefix) :]
    timer = _TIMER.match(command)
    if timer:
        code = command[timer.end() :]
        # Only `%time` hands back the value of its code.
        if not magic["target"] or timer[0].split() == ["%time"]:
            kept = ("" if magic["target"] else "pass;").ljust(timer.end()) + code
            if parses((magic["target"] or "") + kept):
                return prefix + kept
    return prefix + (UNKNOWN if magic["target"] else "pass") + "\n" * command.count("\n")


def parses(code: str) -> bool:
    try:
        parse("", code)
    except SourceError:
        return False
    return True
