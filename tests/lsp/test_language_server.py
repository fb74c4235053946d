"""`jaxlint --lsp`, through a real client."""

import asyncio
import json
import re
import shutil

import pytest
from editor_client import editor
from lsprotocol import types
from support.folder import REPOSITORY
from support.samples import CALLER, FLAG, FLAG_CELLS, GOOD_HELPER, HELPER

EMOJI = HELPER.replace("return np", "'😀\f'; return np")


def drive(folder, scenario, encoding="utf-16"):
    async def run():
        async with editor(folder.root, encoding, folder.environment) as session:
            await scenario(session)
            assert session.messages == []

    asyncio.run(run())


def brief(diagnostics):
    return [(d.code, d.range.start.line, d.range.start.character) for d in diagnostics]


def test_typing_fixing_and_hovering_in_an_unsaved_buffer(folder):
    folder.write({"a.py": FLAG})
    assert folder.jaxlint("--fix").returncode == 0
    fixed = (folder / "a.py").read_text("utf-8").replace("\n", "\r\n")
    text = FLAG.replace("\n", "\r\n")

    async def scenario(session):
        session.open("a.py", text)
        (diagnostic,) = await session.fresh("a.py")
        assert brief([diagnostic]) == [("JAX201", 6, 7)]
        assert diagnostic.severity == types.DiagnosticSeverity.Error
        assert diagnostic.related_information[0].location.range.start.line == 5
        assert "traced" in await session.hover("a.py", 6, 9)

        repair, silence, everything = await session.actions("a.py", 6)
        assert [a.kind for a in (repair, everything)] == ["quickfix", "source.fixAll"]
        assert session.applied("a.py", repair) == session.applied("a.py", everything) == fixed
        assert len(await session.actions("a.py", 0, ["source.fixAll.jaxlint"])) == 1
        assert await session.actions("a.py", 0, ["quickfix"]) == []
        # Working out `source.fixAll` has left the server's idea of the buffer alone.
        session.save("a.py")
        assert brief(await session.settled("a.py")) == [("JAX201", 6, 7)]

        session.change("a.py", session.applied("a.py", silence))
        assert "if double:  # noqa: JAX201\r\n" in session.texts["a.py"]
        assert await session.fresh("a.py") == []

        for length in range(0, len(fixed), 3):
            session.change("a.py", fixed[:length])
            await session.hover("a.py", 6, 9)
            await session.actions("a.py", 5)
        session.change("a.py", "def f(:")
        assert brief(await session.fresh("a.py")) == [("JAX001", 0, 6)]
        session.change("a.py", fixed)
        assert await session.settled("a.py") == []
        assert "static" in await session.hover(
            "a.py", fixed.split("\r\n").index("    if double:"), 9
        )

        session.open("untitled:Untitled-1", FLAG)
        assert brief(await session.settled("untitled:Untitled-1")) == [("JAX201", 6, 7)]
        session.close("untitled:Untitled-1")
        assert await session.settled("untitled:Untitled-1") == []

    drive(folder, scenario)


@pytest.mark.parametrize(
    ("encoding", "column", "padding"), [("utf-16", 18, 0), ("utf-8", 20, 9000)]
)
def test_a_helper_and_its_importers_follow_each_other(folder, encoding, column, padding):
    # With the padding, the helper counts as widely imported, and its importers are refreshed later.
    folder.write({"main.py": CALLER + "# padding\n" * padding, "helper.py": EMOJI})

    async def scenario(session):
        session.open("main.py")
        (echo,) = await session.settled("main.py")
        assert brief([echo]) == [("JAX101", 8, 11)]
        assert "helper.py:5:18" in echo.message
        assert brief(await session.settled("helper.py")) == [("JAX101", 4, column)]

        session.open("helper.py", GOOD_HELPER)
        assert await session.settled("main.py") == await session.settled("helper.py") == []
        session.change("helper.py", "\n" + EMOJI)
        assert brief(await session.settled("helper.py")) == [("JAX101", 5, column)]
        session.close("main.py")
        session.change("helper.py", EMOJI)
        assert brief(await session.settled("helper.py")) == [("JAX101", 4, column)]

        # Changes on disk count too: a caller deleted, another created, and the settings.
        (folder / "main.py").unlink()
        session.save("helper.py")
        assert await session.settled("helper.py") == []
        folder.write({"other.py": CALLER})
        session.save("helper.py")
        assert len(await session.settled("helper.py")) == 1
        folder.write({"pyproject.toml": '[tool.jaxlint]\nignore = ["JAX1"]'})
        session.save("helper.py")
        assert await session.settled("helper.py") == []
        folder.write({"pyproject.toml": "[tool.jaxlint]\nignor = []"})
        for _ in range(2):
            session.save("helper.py")
            await session.settled("helper.py")
        assert "`ignor`" in session.messages.pop()

    drive(folder, scenario, encoding)


def test_notebook_cells(folder):
    async def scenario(session):
        uris = [f"cell:n.ipynb#{number}" for number in range(len(FLAG_CELLS))]
        session.texts = dict(zip(uris, FLAG_CELLS, strict=True))
        kinds = [
            (types.NotebookCellKind.Markup, "markdown"),
            *[(types.NotebookCellKind.Code, "python")] * 3,
        ]
        cells = [types.NotebookCell(kind, uri) for uri, (kind, _) in zip(uris, kinds, strict=True)]
        items = [
            types.TextDocumentItem(uri, language, 0, session.texts[uri])
            for uri, (_, language) in zip(uris, kinds, strict=True)
        ]
        document = types.NotebookDocument(session.uri("n.ipynb"), "jupyter-notebook", 0, cells)
        session.client.notebook_document_did_open(
            types.DidOpenNotebookDocumentParams(document, items)
        )
        assert brief(await session.settled(uris[2])) == [("JAX201", 2, 7)]
        repair, _, everything = await session.actions(uris[2], 2)
        assert "static_argnames" in session.applied(uris[2], repair)
        for uri in uris:
            assert session.applied(uri, repair) == session.applied(uri, everything)

    drive(folder, scenario)


NEOVIM_SCRIPT = """
vim.cmd.edit("a.py")
local function shown() return vim.diagnostic.get(0) end
assert(vim.wait(60000, function() return #shown() > 0 end))
local first = shown()[1]
vim.api.nvim_win_set_cursor(0, { first.lnum + 1, first.col })
local word = vim.fn.expand("<cword>")
vim.lsp.buf.code_action({ context = { only = { "source.fixAll" } }, apply = true })
assert(vim.wait(60000, function() return #shown() == 0 end))
vim.cmd.write()
io.stdout:write(vim.json.encode({ first.code, word }))
"""


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim")
def test_the_documented_neovim_set_up(folder):
    page = (REPOSITORY / "docs/integrations.md").read_text("utf-8")
    setup = re.search(r"```lua\n(.*?)```", page, re.DOTALL)[1]
    program = FLAG.replace("if double:", "if '😀😀😀😀' and (double or False):")
    folder.write(
        {"a.py": program, "init.lua": setup, "try.lua": NEOVIM_SCRIPT, "pyproject.toml": ""}
    )
    state = {"XDG_STATE_HOME": str(folder.root.parent / "state")}
    done = folder.run(
        "nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l", "try.lua", env=state
    )
    assert done.returncode == 0, done.err
    assert json.loads(done.out) == ["JAX201", "double"]
    assert "static_argnames" in (folder / "a.py").read_text("utf-8")
