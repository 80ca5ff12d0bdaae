"""What NumPy or the definition of a `bl.` operation refuses is refused, with its place and its cause."""

import re

import numpy as np
import pytest

from tests.differential import compare, oracle
from tests.differential.driver import EVERY_RUN
from tests.differential.tables import inputs_for

LAYOUTS = {
    "v": "uint8[67]",
    "m": "int16[6, 40]",
    "r": "float32[6, 40]",
    "b": "bool[9]",
    "e": "uint8[3, 0]",
    "far": np.array([0] * 50 + [77] + [1] * 16, np.uint8),
    "below": np.array([-68, 0], np.int64),
}

# A program's body, and a pattern that the message must hold.
REFUSED_BY_NUMPY = {
    "v << -1": "-1.*uint8",
    "v + 256": "256.*uint8",
    "np.uint8(300) + v": "300.*uint8",
    "np.array([1, -1], np.uint8) + v[:2]": "-1.*uint8",
    "z = v.copy(); z[0] = 256; z": "256.*uint8",
    "r & 1": "float32",
    "~r": "float32",
    "m >> v[0].astype(np.uint64)": "uint64|float64",
    "b - b": "bool",
    "-b": "bool",
    "m ** -2": "negative",
    "m + v": "broadcast",
    "z = m.copy(); z += r; z": "float32.*int16",
    "z = m.copy(); z[:2] = m[:3]; z": "broadcast",
    "np.add(m, m, out=m[0].copy())": "shape|broadcast",
    "np.add(r, r, dtype=np.int32)": "float32.*int32",
    "v[67]": "67",
    "m[-7]": "-7",
    "v[0, 0]": "too many",
    "m[..., ...]": r"ellipsis|\.\.\.",
    "v[::0]": "step",
    "v[1.0]": "integer",
    "v[r]": "integer",
    "v.reshape(-1, 5)": "67 is not a multiple of 5",
    "v.reshape(-1, -1)": "one|only",
    "m.reshape(7, 7)": "reshape",
    "m.transpose(0, 0)": "repeat|twice",
    "m.swapaxes(0, 2)": "axis 2",
    "m.squeeze(0)": "squeeze",
    "np.broadcast_to(m, (6, 41))": "broadcast",
    "np.split(v, 2)": "equal|multiple",
    "np.vsplit(v, 1)": "2|two",
    "np.concatenate([m, m[:, 1:]])": "39",
    "np.concatenate([v[0], v[1]])": "rank|dimension|axis",
    "np.stack([v, v[1:]])": "shape",
    "np.pad(v, -1)": "negative",
    "np.pad(e, 1, 'edge')": "empty",
    "np.repeat(v, -1)": "negative",
    "np.zeros(-1) + v": "negative",
    "np.arange(0, 5, 0) + v": "step",
    "np.array([[1], [1, 2]]) + v": "shape|ragged|length",
    "v.view(np.uint16)": "67",
    "np.frombuffer(v, np.uint32)": "multiple",
    "np.packbits(r)": "float32",
    "np.unpackbits(m)": "uint8",
    "np.packbits(v, bitorder='middle')": "bitorder",
    "e.max(axis=1)": "empty|zero",
    "e.argmin()": "empty|zero",
    "m.sum(axis=(1, -1))": "repeat|twice",
    "np.bitwise_or.reduce(r)": "float32",
    "np.take(v, [3, 67])": "67",
    "bl.dynamic_slice(v, [r[0, 0]], [3])": "integer",
    "bl.dynamic_slice(v, [0], [68])": "length",
    "bl.dynamic_slice(v, [0], [0])": "length",
    "bl.dynamic_slice(v, [0], [3], [0])": "stride",
    "bl.dynamic_update_slice(v[:3], v, [0])": "67",
    "bl.onnx_slice(m, [0], [1], [0], [0])": "step",
    "bl.onnx_slice(m, [0, 0], [1, 1], [1, -1])": "repeat|twice",
    "bl.strided_slice(v, [0], [1], [0])": "stride|step",
    "bl.strided_slice(v, [67], [68], shrink_axis_mask=1)": "67",
    "bl.strided_slice(v, [1], [0], [-1], shrink_axis_mask=1)": "stride",
    "bl.strided_slice(m, [0, 0], [0, 0], ellipsis_mask=3)": "ellipsis",
    "bl.strided_slice(v, [0, 0], [1, 1])": "too many",
    "bl.slice(v, [-1], [1])": "begin",
    "bl.slice(v, [60], [8])": "size",
    "bl.slice(v, [0], [-2])": "size",
    "bl.split(v, [60, 8])": "67",
    "bl.top_k(v, 68)": "68",
}

OUT_OF_SCOPE = {
    "np.exp(r)": "exp",
    "v[[True, False]]": "the mask has 2 elements",
    "v ** v": "exponent",
    "v.reshape((1,) * 16 + (67,))": "16",
}

# Found only when the data is read, so the message names the index and no line.
BAD_INDICES = {
    "v[far]": "77",
    "np.arange(16, dtype=np.uint8)[far]": "77",
    "v[below]": "-68",
    "np.take_along_axis(v, far, 0).sum()": "77",
    "m[:, far].T": "77",
    "unused = v[far]; v": "77",
    "v[far][:0]": "77",
    "v[far].shape[0]": "77",
    "v[far] * 0": "77",
    "np.where(False, v[far], 1)": "77",
    "v[np.concatenate([far * 0, far])][:2]": "77",
    "w = v[np.concatenate([far * 0, far])]; w[:1], w[-1:] * 0": "77",
    "w = v[far]; w[...] = 0; w": "77",
    "np.zeros(67, np.uint8)[far]": "77",
    "np.broadcast_to(v[0], 67)[far]": "77",
    "unused = v[far.max()]; v": "77",
    "unused = 2**below; v": "-",
}


def messages(driver, body):
    inputs = inputs_for(body, LAYOUTS)
    source = compare.program(body.replace("; ", "\n"), inputs)
    assert body in OUT_OF_SCOPE or oracle.evaluate(source, inputs).outputs is None
    answers = driver.answers(source, inputs, EVERY_RUN)
    assert {answer.status for answer in answers} == {"refused"}, answers
    return {answer.message for answer in answers}


@pytest.mark.parametrize(("body", "cause"), (REFUSED_BY_NUMPY | OUT_OF_SCOPE).items())
def test_refusal(driver, body, cause):
    (message,) = messages(driver, body)
    assert re.match(rf"case\.py:\d+:\d+: .*({cause})", message.splitlines()[0]), message


@pytest.mark.parametrize(("body", "index"), BAD_INDICES.items())
def test_bad_index_is_named(driver, body, index):
    assert all(index in message for message in messages(driver, body))


def test_bad_index_into_an_input_of_one_repeated_element(driver):
    inputs = {"table": np.broadcast_to(np.int16(5), 67), "far": np.arange(78)}
    answers = driver.answers(compare.program("table[far]", inputs), inputs, EVERY_RUN)
    assert all(answer.status == "refused" and "out of bounds" in answer.message for answer in answers)
