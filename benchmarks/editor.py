"""Time from an edit to fresh diagnostics, beside one pyflakes process on the same file.

    python benchmarks/editor.py FOLDER FILE

FOLDER is opened as the workspace, and FILE, a module in it, is edited in the buffer only. Each edit
adds a fault or takes it away, and counts once the diagnostics show that. "Settled" is when the
file's importers have been refreshed too. Figures are medians of interleaved rounds.
"""

import asyncio
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "lsp"))
from editor_client import editor

ROUNDS = 15
FAULT = "\nimport jax\n@jax.jit\ndef probe_{}(x):\n    return float(x)\n"


async def measure(folder, name):
    text = (folder / name).read_text(encoding="utf-8")
    rows = text.count("\n")
    times = {"fresh": [], "settled": [], "pyflakes": []}
    async with editor(folder) as session:
        session.open(name)
        await session.settled(name)
        for number in range(ROUNDS):
            faulty = number % 2 == 0
            start = time.perf_counter()
            session.change(name, text + (FAULT if faulty else "\nprobe = {}\n").format(number))
            diagnostics = await session.fresh(name)
            times["fresh"].append(time.perf_counter() - start)
            await session.settled(name)
            times["settled"].append(time.perf_counter() - start)
            if any(d.range.start.line > rows for d in diagnostics) != faulty:
                sys.exit(f"the diagnostics do not show edit {number}: {diagnostics}")

            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "pyflakes", folder / name], capture_output=True)
            times["pyflakes"].append(time.perf_counter() - start)
    medians = {what: statistics.median(seconds) for what, seconds in times.items()}
    print(f"{name}: {rows} lines")
    for what, seconds in medians.items():
        print(f"{what:9} {seconds * 1000:6.0f} ms  {seconds / medians['pyflakes']:.2f} of pyflakes")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    asyncio.run(measure(Path(sys.argv[1]).resolve(), sys.argv[2]))
