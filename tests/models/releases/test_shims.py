"""A program may put a removed name back. These would change JAX for every later test, so they
run in a process of their own."""

import subprocess
import sys

import pytest
from support.programs import PRELUDE, lint, places, write

USES = "jax.tree_map(abs, [1.0])\njnp.product(jnp.ones(2))\n"


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": "if not hasattr(jax, 'tree_map'):\n    jax.tree_map = jax.tree.map\n" + USES},
        {"main.py": "import shim\n" + USES, "shim.py": "setattr(jax, 'tree_map', jax.tree.map)"},
        {
            "main.py": "for n in ['map']:\n    setattr(jax, f'tree_{n}', jax.tree.map)\nimport old",
            "old.py": USES,
        },
    ],
)
def test_a_shim_excuses_its_own_name_alone(tmp_path, files):
    write(tmp_path, {name: PRELUDE + text for name, text in files.items()})
    (finding,) = lint(tmp_path).findings
    assert "jax.numpy.product" in finding.message
    done = subprocess.run([sys.executable, "main.py"], cwd=tmp_path, capture_output=True, text=True)
    assert "no attribute 'product'" in done.stderr


def test_a_cached_result_follows_a_shim_that_comes_and_goes(tmp_path, monkeypatch):
    monkeypatch.setenv("JAXLINT_CACHE_DIR", str(tmp_path / "cache"))
    write(tmp_path, {"old.py": PRELUDE + "jax.tree_map"})
    faulty = [("old.py", 2, "error", "JAX701")]
    shim = PRELUDE + "jax.tree_map = jax.tree.map\n"
    for main, expected in [("import old", faulty), (shim + "import old", []), (shim, faulty)]:
        write(tmp_path, {"main.py": main})
        assert places(tmp_path, lint(tmp_path, cache=True).findings) == expected
