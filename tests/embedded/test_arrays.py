"""Arrays are read where they lie, and results are ordinary arrays."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.embedded.harness import (
    INVALID_ARGUMENT,
    RESOURCE_EXHAUSTED,
    Failure,
    adding,
    binary,
    graph,
    run,
    stat,
)

DTYPES = [*"?bhilqBHILQefd", ml_dtypes.bfloat16]
GRID = np.arange(48 * 70, dtype=np.uint16).reshape(48, 70)
LAYOUTS = {
    "whole": GRID,
    "transposed": GRID.T,
    "reversed": GRID[::-1, ::-3],
    "broadcast": np.broadcast_to(GRID[3], (5, 70)),
    "unaligned": np.frombuffer(GRID.tobytes(), np.uint16, 999, offset=1),
    "field": GRID.view(np.uint8).ravel()[:600].view("u1,u2")["f1"],
    "scalar": GRID[2, 3, ...],
    "empty": GRID[:0],
    "six axes": GRID.reshape(2, 3, 8, 2, 5, 7).transpose(5, 0, 3, 1, 4, 2),
}
WINDOW = "subscripts { range { start { integer: 2 } stop { integer: 5 } } }"


def setting_a_window():
    return graph("x", "y", y=f"assign {{ x: 'x' {WINDOW} value {{ integer: 99 }} }}")


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(engine, kind, dtype):
    x = (np.arange(100) % 7).astype(dtype)
    [y] = run(engine.prepare(graph("x", "y", y=binary("ADD", "x", "x"))), x, engine=kind)
    assert_array_equal(y, x + x, strict=True)


def test_one_program_serves_every_layout_in_turn(engine, kind):
    program = engine.prepare(adding(3))
    for name, x in [*LAYOUTS.items()] * 2:
        [y] = run(program, x, engine=kind)
        assert_array_equal(y, x + 3, name, strict=True)
        assert type(y) is np.ndarray
        assert y.flags.c_contiguous and y.flags.writeable and y.flags.owndata


def test_a_huge_memory_map_is_not_copied(engine, kind, tmp_path):
    x = np.memmap(tmp_path / "sparse", np.uint8, "w+", shape=(2**38,))
    x[2:5] = 7, 8, 9
    [y] = run(engine.prepare(graph("x", "y", y=f"index {{ x: 'x' {WINDOW} }}")), x, engine=kind)
    assert y.tolist() == [7, 8, 9]


def test_outputs_alias_nothing(engine, kind):
    program = engine.prepare(graph("x", "x x c c", c="literal { dtype: DATA_TYPE_UINT8 integers: [1, 2] }"))
    x = np.uint8([5, 6])
    for _ in range(2):
        outputs = run(program, x, engine=kind)
        for output in outputs:
            output[...] += 1
        assert [output.tolist() for output in outputs] == [[6, 7], [6, 7], [2, 3], [2, 3]]


def test_a_large_result_owns_pooled_pages(engine):
    program, x = engine.prepare(adding(1)), np.arange(2**20, dtype=np.uint32)
    [y] = run(program, x)
    address, idle = y.ctypes.data, stat(engine, "idle_buffer_bytes")
    del y
    assert stat(engine, "idle_buffer_bytes") == idle + x.nbytes
    [y] = run(program, x)
    assert y.ctypes.data == address
    assert y.base is None
    assert np._core.multiarray.get_handler_name() == "default_allocator"
    for size in 2**21, 10:
        y.resize(size, refcheck=False)
        assert_array_equal(y[: x.size], x[:size] + 1)
        assert not y[x.size :].any()


def test_destinations_get_their_own_elements_and_no_others(engine, kind):
    program = engine.prepare(graph("x", "y z", y=binary("ADD", "x", 1), z=binary("ADD", "x", 2)))
    x, whole = np.uint8([1, 2, 3]), np.zeros(7, np.uint8)
    into = whole[5::-2]
    y, z = run(program, x, into=[None, into], engine=kind)
    assert z is into
    assert (y.tolist(), whole.tolist()) == ([2, 3, 4], [0, 5, 0, 4, 0, 3, 0])


@pytest.mark.parametrize("shift", [-65, -1, 0, 1, 65])
def test_a_destination_may_overlap_an_input(engine, kind, shift):
    program, whole = engine.prepare(adding(1)), np.arange(1200, dtype=np.int32)
    run(program, whole[100:1100], into=[np.empty(1000, np.int32)], engine=kind)  # The same layouts, apart.
    wanted = whole.copy()
    wanted[100 + shift : 1100 + shift] = whole[100:1100] + 1
    run(program, whole[100:1100], into=[whole[100 + shift : 1100 + shift]], engine=kind)
    assert_array_equal(whole, wanted)


def test_the_plan_of_an_update_in_place_serves_no_other_destination(engine, kind):
    program = engine.prepare(setting_a_window())
    for in_place in True, False, True, False:
        x = np.arange(6)
        [y] = run(program, x, into=[x if in_place else np.zeros_like(x)], engine=kind)
        assert y.tolist() == [0, 1, 99, 99, 99, 5]


def test_destinations_that_overlap_are_written_in_order(engine, kind):
    nodes = {"y": binary("ADD", "x", 10), "z": f"assign {{ x: 'x' {WINDOW} value {{ integer: 99 }} }}"}
    for outputs, wanted in ("y z", [0, 1, 99, 99, 99, 5]), ("z y", [10, 11, 12, 13, 14, 15]):
        x = np.arange(6)
        run(engine.prepare(graph("x", outputs, **nodes)), x, into=[x, x], engine=kind)
        assert x.tolist() == wanted


def test_explain_shows_the_plan_for_these_destinations(engine):
    program, x, loops = engine.prepare(setting_a_window()), np.arange(600), 3
    assert ".window" in program.explain([x], loops, [x])
    assert ".window" not in program.explain([x], loops)


def test_values_that_decide_a_shape_are_read_at_each_call(engine):
    program = engine.prepare(
        graph("x n", "y", y="index { x: 'x' subscripts { range { stop { node: 'n' } } } }")
    )
    for n in 2, 4, 2:
        assert run(program, np.arange(9), np.array(n))[0].tolist() == list(range(n))


@pytest.mark.parametrize(
    ("inputs", "into", "cause"),
    [
        ([], None, "the graph has 1 inputs, but 0 were given"),
        ([[1]], None, "input 'x': it is not a NumPy array"),
        ([np.zeros(3, ">u2")], None, "input 'x': its dtype is >u2"),
        ([np.zeros(3, complex)], None, "input 'x': its dtype is complex128"),
        ([np.zeros(3, ml_dtypes.float8_e5m2)], None, "input 'x': its dtype is float8_e5m2"),
        ([np.zeros([1] * 17)], None, "input 'x': rank 17 is past the limit"),
        ([np.zeros(3)], [np.broadcast_to(0.0, 3)], "destination 0: it is read-only"),
        ([np.zeros(3)], [np.zeros(2)], "is float64[3], but its destination is float64[2]"),
        ([np.zeros(3)], [None, None], "there are 2 destinations for 1 outputs"),
    ],
)
def test_refusals(engine, inputs, into, cause):
    program = engine.prepare(adding(1))
    run(program, np.zeros(3), into=[np.zeros(3)])
    with pytest.raises(Failure) as raised:
        run(program, *inputs, into=into)
    assert raised.value.args[0] == INVALID_ARGUMENT
    assert cause in raised.value.args[1]


def test_a_failure_names_its_node_and_leaves_the_input(engine, kind):
    take = "location { file: 'f.py' line: 7 column: 3 } take { x: 'x' indices { node: 'x' } }"
    x = np.uint8([1, 0, 9])
    with pytest.raises(Failure, match=r"f\.py:7:3.*9"):
        run(engine.prepare(graph("x", "y", y=take)), x, into=[x], engine=kind)
    assert x.tolist() == [1, 0, 9]


def test_an_output_that_the_machine_cannot_hold(engine):
    with pytest.raises(Failure) as raised:
        run(engine.prepare(adding(1)), np.broadcast_to(np.uint8(1), 2**55))
    assert raised.value.args == (RESOURCE_EXHAUSTED, f"out of memory for uint8[{2**55}]")


def test_calls_leak_no_objects(engine):
    program, x = engine.prepare(adding(1)), np.arange(2**14)

    def call_often():
        for _ in range(500):
            run(program, x.copy())
            run(program, x, into=[x.copy()])
            with pytest.raises(Failure):
                run(program, x.astype(">i8"))
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = call_often()
        assert call_often() - before < x.nbytes * 20
    finally:
        tracemalloc.stop()
