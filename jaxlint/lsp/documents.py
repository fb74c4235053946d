"""The editor's open documents, and places in them counted as the editor counts."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lsprotocol import types
from pygls import uris
from pygls.workspace import Workspace

from jaxlint.diagnostics import Edit, Span
from jaxlint.lsp.sync import UNITS
from jaxlint.project.files import parsing, reading, splice
from jaxlint.report.entry import Entry


class Part(NamedTuple):
    """A text document of the editor's: a whole file, or one cell of a notebook."""

    uri: str
    version: int | None
    text: str


class Document(NamedTuple):
    """An open file at one moment."""

    content: str
    # By cell number; a plain file is its own only part, under None.
    parts: Mapping[int | None, Part]


def snapshot(workspace: Workspace) -> dict[str, Document]:
    """The open documents by path. pygls's own objects change under a thread that reads them."""
    documents: dict[str, Document] = {}
    for notebook in workspace.notebook_documents.values():
        parts: dict[int | None, Part] = {}
        cells = []
        for number, cell in enumerate(notebook.cells, 1):
            text = workspace.get_text_document(cell.document)
            code = cell.kind == types.NotebookCellKind.Code and text.language_id == "python"
            if code:
                parts[number] = Part(text.uri, text.version, text.source)
            cells.append(
                {"cell_type": "code", "source": text.source} if code else {"cell_type": "raw"}
            )
        path = _path(notebook.uri, workspace).removesuffix(".ipynb") + ".ipynb"
        documents[path] = Document(json.dumps({"cells": cells}), parts)
    for text in workspace.text_documents.values():
        if workspace.get_notebook_document(cell_uri=text.uri) is None:
            path = _path(text.uri, workspace)
            if reading.is_notebook(path) and not text.source.lstrip("\ufeff \r\n").startswith("{"):
                path += ".py"  # A notebook that an editor's plugin shows as a script.
            documents[path] = Document(
                text.source, {None: Part(text.uri, text.version, text.source)}
            )
    return documents


def _path(uri: str, workspace: Workspace) -> str:
    """A document's file. One that was never saved is given a name in the workspace."""
    path = uris.to_fs_path(uri)
    unsaved = re.sub(r"\W", "_", uri)[-100:] + ".py"
    return os.path.abspath(path or os.path.join(workspace.root_path or os.curdir, unsaved))


def _lines(text: str) -> list[str]:
    return parsing.unify_newlines(text).split("\n")


class Places:
    """Turns jaxlint's spans into the editor's URIs and positions, and back."""

    def __init__(self, documents: Mapping[str, Document], encoding: str) -> None:
        self.documents = documents
        self._codec, self._unit = UNITS[encoding]
        self._split: dict[str, list[str]] = {}
        self._homes = {
            part.uri: (path, cell)
            for path, document in documents.items()
            for cell, part in document.parts.items()
        }

    def buffers(self) -> dict[str, str]:
        return {path: document.content for path, document in self.documents.items()}

    def find(self, uri: str) -> tuple[str, int | None] | None:
        """The path and the cell of an open text document."""
        return self._homes.get(uri)

    def part(self, path: str, cell: int | None) -> Part | None:
        return self.documents[path].parts.get(cell) if path in self.documents else None

    def column(self, part: Part, position: types.Position) -> int:
        """The column, in characters from 1, of a position."""
        line = "".join(self._lines(part)[position.line : position.line + 1])
        before = line.encode(self._codec, "replace")[: position.character * self._unit]
        return len(before.decode(self._codec, "ignore").removeprefix("\ufeff")) + 1

    def end(self, part: Part, span: Span) -> types.Position:
        return self._position(
            "".join(self._lines(part)[span.end_row - 1 : span.end_row]),
            span.end_row,
            span.end_column,
        )

    def location(self, entry: Entry, span: Span) -> types.Location:
        if self.part(span.path, span.cell) is None:
            span = entry.in_file(span)
        part = self.part(span.path, span.cell)

        def position(row: int, column: int) -> types.Position:
            if part:
                line = "".join(self._lines(part)[row - 1 : row])
            else:
                line = entry.line(span._replace(row=row))
            return self._position(line, row, column)

        extent = types.Range(
            position(span.row, span.column), position(span.end_row, span.end_column)
        )
        return types.Location(part.uri if part else uris.from_fs_path(span.path) or "", extent)

    def workspace_edit(self, entry: Entry, edits: Sequence[Edit]) -> types.WorkspaceEdit | None:
        """None if any edit is in a notebook that is not open as one."""
        changes = {}
        for path, cell in dict.fromkeys((span.path, span.cell) for span, _ in edits):
            part = self.part(path, cell)
            if part is None:
                if cell is not None:
                    return None
                text = parsing.decode(path, entry.linter.project.source(path).content)
                part = Part(uris.from_fs_path(path) or "", None, text)
            own = [edit for edit in edits if (edit.span.path, edit.span.cell) == (path, cell)]
            bom = part.text.startswith("\ufeff")
            changes[part.uri] = [
                self.text_edit(part.text, start + bom, end + bom, content)
                for start, end, content in splice.replacements(part.text[bom:], own)
            ]
        return types.WorkspaceEdit(changes=changes) if changes else None

    def text_edit(self, text: str, start: int, end: int, content: str) -> types.TextEdit:
        def position(offset: int) -> types.Position:
            lines = _lines(text[:offset])
            return types.Position(len(lines) - 1, self._width(lines[-1]))

        return types.TextEdit(types.Range(position(start), position(end)), content)

    def _position(self, line: str, row: int, column: int) -> types.Position:
        return types.Position(row - 1, self._width(line[: column - 1 + line.startswith("\ufeff")]))

    def _lines(self, part: Part) -> list[str]:
        if part.uri not in self._split:
            self._split[part.uri] = _lines(part.text)
        return self._split[part.uri]

    def _width(self, text: str) -> int:
        return len(text.encode(self._codec, "replace")) // self._unit
