import json
from pathlib import Path

from support.programs import lint, write

from jaxlint.models import tables


def test_no_model_hides_a_parameter_that_was_probed_to_be_concrete(tmp_path):
    names = json.loads(Path(tables.__file__).with_name("jax.json").read_text("utf-8"))
    lines, probes = ["import jax"], {}
    for name in names:
        row = tables.jax_function(name, (0, 10, 2)) if name and ".Array." not in name else None
        is_there = row and row.parameters
        for parameter in row.concrete.keys() - {"*args"} if is_there else ():
            before = row.parameters[: (*row.parameters, parameter).index(parameter)]
            is_keyword = "*args" in before or parameter not in row.parameters
            given = f"u, {parameter}=v" if is_keyword else "u, " * len(before) + "v"
            lines.append(f"jax.jit(lambda v: {name}({given}))(1)")
            probes[len(lines)] = lines[-1]
    write(tmp_path, {"main.py": "\n".join(lines)})
    reported = {f.span.row for f in lint(tmp_path).findings if f.severity == "error"}
    assert len(probes) > 500
    assert [line for row, line in probes.items() if row not in reported] == []
