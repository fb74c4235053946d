"""Score jaxlint on the labelled programs, and fail if a score is worse than `floors.toml` allows.

python floors.py [SET.MODE ...]
"""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent


def shortfalls(totals, limits):
    for verdict, floor in limits.get("at-least", {}).items():
        if totals.get(verdict, 0) < floor:
            yield f"{verdict} is {totals.get(verdict, 0)}, below {floor}"
    for verdict, ceiling in limits.get("at-most", {}).items():
        if totals.get(verdict, 0) > ceiling:
            yield f"{verdict} is {totals[verdict]}, above {ceiling}"


def main(names):
    tables = tomllib.loads((HERE / "floors.toml").read_text())
    floors = {f"{group}.{mode}": tables[group][mode] for group in tables for mode in tables[group]}
    failures = []
    for name in names or floors:
        group, mode = name.split(".")
        script = [HERE / "parity.py"] if mode == "parity" else [HERE / "score.py", mode]
        programs = HERE / "programs" / group
        command = [sys.executable, *script, programs, *floors[name].get("only", [])]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        print(f"== {name}\n{output}", flush=True)
        totals = json.loads(output.splitlines()[-1])
        failures += [f"{name}: {fault}" for fault in shortfalls(totals, floors[name])]
    print("\n".join(failures) or "Every score holds.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
