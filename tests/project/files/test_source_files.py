"""Reading files, and editing them without disturbing a byte."""

import os
import sys

import pytest
from support.folder import posix

from jaxlint.diagnostics import Edit, Span
from jaxlint.project.files import reading
from jaxlint.project.files.reading import SourceError, read
from jaxlint.project.files.source import Source

TEXT = "# comment\nif 1:\n\tname = 'é'; value = old\nlast = 1\n"
FORMS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: text.replace("comment", "-*- coding: latin-1 -*-").encode("latin-1"),
    "emacs": lambda text: text.replace("comment", "coding: utf-8-unix").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "form feed": lambda text: text.replace("comment", "a\fb\u2028c").encode(),
}


def refusal(content, path="/a.py"):
    with pytest.raises(SourceError) as caught:
        Source(path, content)
    return caught.value


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_span_and_keeps_its_form(form):
    source = Source("/a.py", form(TEXT))
    span = source.span(source.tree.body[0].body[1].value)
    assert span == Span("/a.py", 3, 22, 3, 25)
    append = Edit(Span("/a.py", 5, 1, 5, 1), "more = 2\n")
    edited = source.edited([append, Edit(span, "(\n'ü')")])
    assert edited == form(TEXT.replace("old", "(\n'ü')") + "more = 2\n")


def test_an_edit_keeps_mixed_line_ends_and_a_second_spelling_of_a_character():
    content = b"# coding: cp932\r\na = '\x87\x90'\nb = 1\r\n"
    assert content.decode("cp932").encode("cp932") != content
    edited = Source("/a.py", content).edited([Edit(Span("/a.py", 3, 5, 3, 6), "(\n2)")])
    assert edited == content.replace(b"b = 1", b"b = (\r\n2)")


def test_edits_that_cannot_be_made_are_refused():
    source = Source("/a.py", b"# coding: ascii\nvalue = 1\n")
    with pytest.raises(SourceError, match="cannot be written in ascii"):
        source.edited([Edit(Span("/a.py", 2, 1, 2, 2), "é")])
    with pytest.raises(ValueError, match="overlap"):
        source.edited([Edit(Span("/a.py", 2, column, 2, 5), "x") for column in (1, 2)])


@pytest.mark.parametrize(
    ("content", "cause", "place"),
    [
        (b"a = 1\nb = (\n", "never closed", (2, 5)),
        ("a = 'é😀' 1\n".encode(), "syntax error under Python 3", (1, 10)),
        (b"a = 1\nb\0 = 2\n", "null byte", (2, 2)),
        (b"a = 1\r\n# caf\xe9\r\n", "byte 0xe9 is not valid utf-8", (2, 6)),
        (b"# coding: hex\n", "not a text encoding", (1, 1)),
        (b"# coding: klingon\n", "unknown encoding: klingon", (1, 1)),
        ("a = 1\n".encode("utf-16"), "UTF-16", (1, 1)),
        ("a = '\ud800'", "lone surrogate", (1, 6)),
        (b"a = " + b"(" * 300 + b")" * 300, "too many nested", (1, 205)),
        (b"a = 1" + b"+1" * 100_000, "nested too deeply", (1, 1)),
        (b"#" * (reading.MAX_CODE + 1), "size limit of 4 MB", (1, 1)),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isprintable() else "",
)
def test_bad_content_names_its_cause_and_place(content, cause, place):
    error = refusal(content)
    assert cause in error.message
    assert (error.span.row, error.span.column) == place


@pytest.mark.parametrize(
    ("code", "version"),
    [
        ("type Pair = tuple[int, int]", (3, 12)),
        ("def first[T](items: list[T]): ...", (3, 12)),
        ("class Box[T]: ...", (3, 12)),
        ('text = f"{table["key"]}"', (3, 12)),
        ("def first[T = int](items): ...", (3, 13)),
        ('text = t"{name}"', (3, 14)),
        ("try: ...\nexcept KeyError, OSError: ...", (3, 14)),
    ],
)
def test_newer_syntax_names_the_python_that_reads_it(code, version):
    if sys.version_info >= version:
        assert Source("/a.py", code).tree.body
    else:
        assert "needs Python {}.{} or newer".format(*version) in refusal(code).message


def test_a_plain_mistake_is_not_blamed_on_the_python_version():
    assert "newer" not in refusal('print(f"{a}" "b" c)').message


def test_the_verdict_on_nesting_is_the_same_anywhere_in_the_stack():
    def parses(terms, depth):
        if depth:
            return parses(terms, depth - 1)
        try:
            return bool(Source("/a.py", "1" + "+1" * terms))
        except SourceError:
            return False

    limit = sys.getrecursionlimit()
    near_the_limit = [parses(terms, 800) for terms in (2500, 50_000)]
    sys.setrecursionlimit(100_000)
    try:
        deep = [parses(terms, 5000) for terms in (2500, 50_000)]
        assert sys.getrecursionlimit() == 100_000
    finally:
        sys.setrecursionlimit(limit)
    assert near_the_limit == deep == [True, False]


@posix
def test_what_is_not_a_readable_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "loop.py").symlink_to("loop.py")
    (tmp_path / "dangling.py").symlink_to("gone.py")
    with open(tmp_path / "huge.py", "wb") as file:
        file.truncate(10**10)
    causes = {
        "pipe.py": "not a regular file",
        "loop.py": "symbolic links",
        "dangling.py": "No such file",
        "huge.py": "size limit",
    }
    for name, cause in causes.items():
        with pytest.raises(SourceError, match=cause):
            read(str(tmp_path / name))
