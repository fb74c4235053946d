"""Clone the public repositories that the lists in `projects/` name, unless they are there already.

    python clone.py GIT_DIR

GIT_DIR says where the clones go, with {owner} and {name} to fill in.
"""

import re
import subprocess
import sys
from pathlib import Path

LISTS = Path(__file__).resolve().parent / "projects"


def repositories():
    for path in [*LISTS.glob("*.txt"), *LISTS.glob("*.tsv")]:
        yield from re.findall(r"(?m)^([\w.-]+)/([\w.-]+)[@\t]", path.read_text(encoding="utf-8"))
    for path in LISTS.glob("*probes/*.tsv"):
        yield tuple(path.stem.split("+"))


def main(pattern):
    for owner, name in sorted(set(repositories())):
        folder = pattern.format(owner=owner, name=name)
        if not Path(folder).exists():
            url = f"https://github.com/{owner}/{name}"
            subprocess.run(["git", "clone", "--quiet", "--bare", url, folder], check=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
