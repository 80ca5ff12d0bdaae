"""Graphs that were saved under each release still open, and give the bits that NumPy gave."""

from pathlib import Path

import numpy as np
import pytest

from tests.released.graph_files import described, read_bits
from tests.server.harness import Server

GRAPHS = sorted((Path(__file__).parent / "graphs").glob("*.textproto"))


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
@pytest.mark.parametrize("suffix", [".pb", ".json", ".textproto"])
@pytest.mark.parametrize("graph", GRAPHS, ids=lambda path: path.stem)
def test_a_saved_graph_gives_its_bits(bitlathe, tmp_path, graph, suffix, engine):
    inputs, saved = [], tmp_path / "outputs.npz"
    for name, value in read_bits(graph, "input").items():
        layout, data = value.split(" ")
        (tmp_path / f"{name}.raw").write_bytes(bytes.fromhex(data))
        inputs += ["-i", f"{name}={tmp_path / name}.raw:{layout}"]
    bitlathe("run", graph.with_suffix(suffix), *inputs, "--engine", engine, "-o", saved)
    with np.load(saved) as outputs:
        assert {name: described(array) for name, array in outputs.items()} == read_bits(graph, "output")


def declared(message, enclosing=()):
    for field in message.fields if message not in enclosing else ():
        yield field.full_name
        if field.enum_type:
            yield from (value.name for value in field.enum_type.values if value.number)
        if field.message_type:
            yield from declared(field.message_type, (*enclosing, message))


def used(message):
    for field, value in message.ListFields():
        yield field.full_name
        for item in value if field.is_repeated else [value]:
            if field.enum_type:
                yield field.enum_type.values_by_number[item].name
            if field.message_type:
                yield from used(item)


def test_the_graphs_use_every_operation_field_and_enum_value():
    with Server() as server:
        graph = server.message("Graph")
        lacking = set(declared(graph.DESCRIPTOR))
    for path in GRAPHS:
        lacking -= set(used(graph.FromString(path.with_suffix(".pb").read_bytes())))
    assert not lacking, f"save a further graph (docs/compatibility.md) that uses {sorted(lacking)}"
