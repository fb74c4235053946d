import random
from types import SimpleNamespace

import pytest

from jaxlint.project.index.imports import Symbol, reachable
from jaxlint.project.index.references import Reach


@pytest.mark.parametrize("seed", range(20))
def test_reach_is_that_of_a_full_search_in_any_order_and_follows_each_reference_once(seed):
    draw, asked = random.Random(seed), []
    goal, other = Symbol("", "jax.jit"), Symbol("", "os.getcwd")
    symbols = [Symbol("a.py", f"f{i}") for i in range(40)]
    uses = {one: draw.sample([*symbols, goal, other], draw.randrange(4)) for one in symbols}
    references = SimpleNamespace(uses=lambda symbol: asked.append(symbol) or uses[symbol])
    reach = Reach(references, lambda symbol: symbol == goal)
    for symbol in draw.sample(symbols, len(symbols)):
        assert reach(symbol) == (goal in reachable([symbol], lambda one: uses.get(one, ())))
    assert len(asked) == len(set(asked))
