"""`itertools`, and the progress bars that wrap a loop's sequence."""

from __future__ import annotations

from jaxlint.engine.expressions import extend
from jaxlint.engine.frame import Call
from jaxlint.engine.items import iterate
from jaxlint.engine.lattice import (
    element,
)
from jaxlint.models.arithmetic import require_index
from jaxlint.models.builtin_functions import COUNTER
from jaxlint.models.registry import (
    model,
)
from jaxlint.values import (
    UNKNOWN,
    Seq,
    Value,
)


@model("itertools.chain")
def _chain(call: Call) -> Value:
    result = call.frame.seq("iter", [], UNKNOWN if call.open else None)
    for value in call.args:
        extend(call.frame, None, result, iterate(call.frame, call.node, value))
    return result


@model("itertools.product")
def _product(call: Call) -> Value:
    if call.kwargs or call.open:
        return UNKNOWN
    row = Seq("tuple", [element(iterate(call.frame, call.node, value)) for value in call.args])
    return call.frame.seq("iter", [], row)


@model("itertools.count", "tqdm.trange", "tqdm.auto.trange")
def _count(call: Call) -> Value:
    return call.frame.seq("range", [], COUNTER)


@model("tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.notebook.tqdm")
def _progress(call: Call) -> Value:
    return call.args[0] if call.args and isinstance(call.args[0], Seq) else UNKNOWN


@model(
    "itertools.islice",
    "itertools.cycle",
    "itertools.pairwise",
    "itertools.combinations",
    "itertools.permutations",
)
def _some_of(call: Call) -> Value:
    item = element(iterate(call.frame, call.node, call.arg(0)))
    if call.name.endswith(("combinations", "permutations")):
        require_index(call, 1)
    if call.name.endswith(("pairwise", "combinations", "permutations")):
        item = Seq("tuple", [], item)
    return call.frame.seq("iter", [], item)
