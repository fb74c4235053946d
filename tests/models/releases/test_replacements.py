"""A fix writes only what the project's JAX has, and what behaves as the old name did."""

import jax
import pytest
from support.programs import PRELUDE, write

from jaxlint.config import Settings
from jaxlint.driver.linter import Linter
from jaxlint.rewrite import files, session

IS_KEY = "isinstance(k, jax.Array) and jax.dtypes.issubdtype(k.dtype, jax.dtypes.prng_key)"


def repaired(folder, code, *, version=(0, 10, 2), required=""):
    """The fix's safety, and the text that applying it gives."""
    write(folder, {"main.py": PRELUDE + code, "requirements.txt": required})
    settings, paths = Settings(str(folder), jax_version=version), [str(folder / "main.py")]
    (finding,) = Linter(settings).lint(paths).findings
    if finding.fix is None:
        return None
    files.write(session.fix(Linter(settings), paths, unsafe=True).changes)
    return finding.fix.applicability, (folder / "main.py").read_text().removeprefix(PRELUDE)


@pytest.mark.parametrize(
    ("code", "options", "expected"),
    [
        ("jax.tree_map", {}, ("safe", "jax.tree.map")),
        ("jax.tree_map", {"version": (0, 4, 20)}, ("safe", "jax.tree_util.tree_map")),
        ("jax.tree_map", {"required": "jax>=0.4.1"}, ("safe", "jax.tree_util.tree_map")),
        ("jnp.trapz", {"required": "jax>=0.4.30"}, ("safe", "jnp.trapezoid")),
        ("jnp.trapz", {"required": "jax>=0.4.1"}, ("unsafe", "jnp.trapezoid")),
        ("jnp.trapz", {"version": (0, 4, 20)}, None),
        ("jax.jit(lambda x: print(x))(1)", {"version": (0, 3, 0)}, None),
        ("import jax.config", {}, ("safe", "import jax")),
        ("import jax.config as c", {}, ("safe", "from jax import config as c")),
        ("from jax.api import jit", {}, ("safe", "from jax import jit")),
        ("jnp.ones(2).clip(a_min=0)", {}, ("safe", "jnp.ones(2).clip(min=0)")),
        ("k: list[jax.random.KeyArray]", {}, ("safe", "k: list[jax.Array]")),
        ("isinstance(k, jnp.DeviceArray)", {}, ("unsafe", "isinstance(k, jax.Array)")),
        ("not isinstance(k, jax.random.KeyArray)", {}, ("safe", f"not ({IS_KEY})")),
    ],
)
def test_what_is_written(tmp_path, code, options, expected):
    assert repaired(tmp_path, code, **options) == expected


def test_the_test_for_a_key_tells_keys_from_other_arrays():
    values = [jax.random.key(0), jax.random.PRNGKey(0), jax.numpy.ones(2), 1]
    assert [eval(IS_KEY, {"jax": jax, "k": k}) for k in values] == [True, False, False, False]
