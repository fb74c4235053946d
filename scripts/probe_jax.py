"""Write one of jaxlint's knowledge tables by probing real JAX releases.

    python scripts/probe_jax.py jax OLDEST/bin/python ... NEWEST/bin/python
    python scripts/probe_jax.py host OLDEST/bin/python ... NEWEST/bin/python
    python scripts/probe_jax.py twins OLDEST/bin/python ... NEWEST/bin/python
    python scripts/probe_jax.py removed */bin/python --source FOLDER ...

Each interpreter has one release of JAX. The table is replaced whole, so name every release that it
should describe; the first line of `jax.json` and `host.json` lists the present ones. `removed` can
only date a removal to a release that it is given. For releases with no jaxlib left to install, give
the folder made by `pip install --no-deps --target FOLDER jax==VERSION`, which is read, not run.
`removed` also writes `added.json`, the first release of each function in `jax.json`, and
`releases.json`, the last patch of each series that it is given.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from probe import driver, removed_table

TABLES = driver.SCRIPTS.parent / "jaxlint" / "models" / "tables"
RELEASES = driver.SCRIPTS.parent / "jaxlint" / "project" / "environment" / "releases.json"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=["jax", "host", "twins", "removed"])
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    parser.add_argument("--source", nargs="+", type=Path, default=[], metavar="FOLDER")
    options = parser.parse_args()
    if options.table == "removed":
        functions = json.loads((TABLES / "jax.json").read_text(encoding="utf-8"))
        modular = [name for name in functions if name and not name.startswith("jax.Array.")]
        table, added = removed_table.tables(options.pythons, options.source, modular)
        driver.write(TABLES / "added.json", added)
        driver.write(RELEASES, removed_table.last_patches(options.pythons, options.source))
    else:
        table = driver.merge(
            {driver.release(path): driver.probe(path, options.table) for path in options.pythons}
        )
    driver.write(TABLES / f"{options.table}.json", table)


if __name__ == "__main__":
    main()
