"""A write goes to the elements that the function wrote, and to no others; and errors come in their turn."""

import mmap
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.python.checks import assert_same, quietly, random_bytes

TABLE = np.arange(200, dtype=np.uint8)


@pytest.fixture(params=[None, "jit"])
def jit(client, request):
    return client.jit(engine=request.param)


def by_row(out, packed, owner):
    out[owner] = packed[owner] | 1


def by_column(out, packed, owner):
    out[:, owner::4] |= packed[:, owner::4] | 1


def by_mask(out, packed, owner):
    mine = packed & 3 == owner
    out[mine] = packed[mine] | 1


def by_list(out, packed, owner):
    out[[owner]] = packed[owner] | 1


@pytest.mark.parametrize("fill", [by_row, by_column, by_mask, by_list])
def test_threads_that_fill_separate_elements(jit, fill):
    packed, jitted = random_bytes(4, 4000), jit(fill)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(10):
            out, start = np.zeros_like(packed), threading.Barrier(4)
            list(
                pool.map(
                    lambda owner, out=out, start=start: (start.wait(), jitted(out, packed, owner)), range(4)
                )
            )
            assert_same(out, packed | 1)


def test_overlapping_arguments_and_attributes(jit):
    class Filter:
        def apply(self, out, source):
            out[1:] = source[:-1] + 1
            out += self.state
            return source + self.state

    jitted = jit(Filter.apply)
    views = [lambda x: x.copy(), lambda x: x, lambda x: x[::-1]]
    for source, state in [(a, b) for a in views for b in views] * 2:
        results = []
        for function in (jitted, Filter.apply):
            x, owner = random_bytes(9000), Filter()
            owner.state = state(x)
            results.append([function(owner, x, source(x)), x])
        assert_same(*results)


def test_a_child_cannot_change_its_parents_result_nor_the_parent_its_childs(client):
    x, jitted = random_bytes(50_000), client.jit(lambda x: x | 1, engine="jit")
    results = [jitted(x), jitted(x)]  # Traced, and replayed.
    context = multiprocessing.get_context("fork")
    changed = context.Event()

    def child():
        changed.wait()
        assert_same(results, [x | 1] * 2)
        for result in results:
            result.fill(7)

    process = context.Process(target=child)
    process.start()
    for result in results:
        result[::2] = 0
    changed.set()
    process.join()
    wanted = x | 1
    wanted[::2] = 0
    assert process.exitcode == 0
    assert_same([*results, jitted(results[1])], [wanted, wanted, wanted | 1])


def test_the_writes_before_an_error_happen_and_those_after_do_not(jit):
    def look_up(before, codes, after):
        before += 1
        TABLE[codes][:1]
        after += 1

    jitted = jit(look_up)
    before, after = np.zeros((2, 99), np.uint8)
    jitted(before, TABLE[:99], after)
    with pytest.raises(IndexError, match="index 200 is out of bounds") as caught:
        jitted(before, TABLE[:99] + 102, after)
    assert (type(caught.value), caught.value.__context__) == (IndexError, None)
    assert_same([before, after], [np.full(99, 2, np.uint8), np.ones(99, np.uint8)])


def test_an_error_reaches_the_handler_round_its_own_line(jit):
    def careful(x):
        try:
            return x + 1
        except IndexError:
            return None

    def inside(x):
        try:
            return TABLE[x]
        except IndexError:
            return x

    x = np.full(99, 250, np.uint8)
    assert_same(jit(inside)(x), x)
    with pytest.raises(IndexError):
        jit(lambda x: careful(TABLE[x]))(x)


def test_errstate_and_checked_casts(jit):
    x, divide = np.array([4, 0, 2], np.uint8), jit(lambda a, b: a // b)
    with np.errstate(all="ignore"):
        assert_same(divide(x, x), np.uint8([1, 0, 1]))
    with quietly():
        with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
            divide(x, x)
        with pytest.raises(ValueError, match="same_value"):
            jit(lambda x: (x * np.int16(100)).astype(np.uint8, casting="same_value"))(x)


def test_an_array_can_be_resized_and_a_map_closed(jit):
    def grow(x):
        y = x + 1
        y.resize(12)
        return y

    def fail(memory):
        raise KeyError((np.frombuffer(memory, np.uint8) + 1).shape)

    with quietly():
        assert_same(jit(grow)(TABLE[:9]), grow(TABLE[:9]))
    with pytest.raises(KeyError), mmap.mmap(-1, 99) as memory:
        jit(fail)(memory)


def stores_itself(out):
    out[...] = out


def stores_nothing(out):
    out[9:] = 0


@pytest.mark.parametrize("store", [stores_itself, stores_nothing])
def test_a_store_that_changes_nothing_still_needs_a_writeable_array(jit, store):
    jitted, out = jit(store), random_bytes(9)
    for _ in range(3):
        jitted(out)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        jitted(out)
