"""On each corpus program, do flake8 and the language server report what the command reports?

    python parity.py CORPUS_DIR

Prints each difference, then the totals as one line of JSON.
"""

import asyncio
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "lsp"))
from editor_client import editor

# A fault in another file ends with its own place.
FLAKE8_LINE = r"(?m)^(?:\./)?(\S+:\d+):\d+: (JAX\d+) .*?(?: \(at (\S+:\d+):\d+\))?$"


def output(folder, *command):
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    if done.returncode > 1:
        sys.exit(f"{command[0]} exited {done.returncode}")
    return done.stdout


def from_command(top):
    for finding in json.loads(output(top, "jaxlint", "--no-cache", "--output-format=json")):
        name = Path(finding["filename"]).relative_to(top)
        yield f"{name}:{finding['location']['row']} {finding['code']}"


def from_flake8(top):
    lines = re.findall(FLAKE8_LINE, output(top, "flake8", "--isolated", "--select=JAX", "--jobs=2"))
    return {f"{site or anchor} {code}" for anchor, code, site in lines}


async def from_server(top):
    found = set()
    async with editor(top) as session:
        for case in sorted(top.iterdir()):
            names = [str(path.relative_to(top)) for path in case.rglob("*.py")]
            for name in names:
                session.open(name)
            for name in names:
                diagnostics = await session.settled(name)
                found |= {f"{name}:{d.range.start.line + 1} {d.code}" for d in diagnostics}
            for name in names:
                session.close(name)
    return found


def main(corpus):
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        for label in corpus.glob("*/*/label.json"):
            copy = shutil.copytree(label.parent, top / label.parent.name)
            copy.chmod(0o755)
            (copy / "pyproject.toml").write_text("[tool.jaxlint]\n")
        wanted = set(from_command(top))
        totals = Counter(programs=len(list(top.iterdir())), findings=len(wanted))
        for door, found in [("flake8", from_flake8(top)), ("lsp", asyncio.run(from_server(top)))]:
            for kind, items in [("missing", wanted - found), ("surplus", found - wanted)]:
                totals[f"{door}_{kind}"] = len(items)
                for item in sorted(items):
                    print(door, kind, item)
    print(json.dumps(totals))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
