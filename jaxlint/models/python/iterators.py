"""`itertools`, and the progress bars that wrap a loop's sequence."""

from __future__ import annotations

from jaxlint.engine.core import generators
from jaxlint.engine.core.frame import Call
from jaxlint.engine.core.lattice import constant, element
from jaxlint.engine.semantics.expressions import extend
from jaxlint.engine.semantics.items import iterate
from jaxlint.models.python.arithmetic import require_index
from jaxlint.models.python.builtin_functions import COUNTER
from jaxlint.models.registry import LAZY, model, under
from jaxlint.values import UNKNOWN, Seq, Value


@model("itertools.chain")
def _chain(call: Call) -> Value:
    frame, result = call.frame, call.frame.seq("iter", [], UNKNOWN if call.open else None)
    marks = [len(frame.run.events)]
    for value in call.args:
        source = iterate(frame, call.node, value, lazy=True)
        extend(frame, None, result, source)
        for _ in source.members:
            generators.advance(frame.run, source, 1)
            marks.append(len(frame.run.events))
        generators.advance(frame.run, source)
    return generators.defer(frame.run, result, marks)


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


@model("itertools.islice", "itertools.takewhile")
def _leading(call: Call) -> Value:
    is_slice = call.word == "islice"
    source = iterate(call.frame, call.node, call.arg(0 if is_slice else 1), lazy=True)
    stop = call.arg(1 if len(call.args) == 2 else 2) if is_slice else UNKNOWN
    # Of an unknown number of items, only the first is sure to be taken.
    count = constant(stop, 1)
    generators.advance(call.frame.run, source, count if isinstance(count, int) else None)
    return call.frame.seq("iter", [], element(source))


LAZY.update(under("itertools", "chain islice takewhile"))
LAZY.update(under("tqdm", "tqdm auto.tqdm notebook.tqdm"))


@model(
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
