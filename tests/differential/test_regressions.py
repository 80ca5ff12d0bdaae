"""Small programs on which an engine was once wrong."""

import pytest

from tests.differential.driver import EVERY_RUN
from tests.differential.tables import inputs_for

# A program's body, and the layout of x.
PROGRAMS = [
    # LLVM reverses the lanes of a mask along with its bits.
    ("np.packbits(x > 9)", "uint8[2, 8]"),
    ("np.packbits(x > 8, axis=-1)", "int8[3, 3]"),
    ("bl.reverse_bits(np.packbits(x > 0, bitorder='little').view(np.uint16))", "int8[32]"),
    # LLVM merges a truncation and a chain of shuffles into the wrong bytes.
    ("v = np.zeros((2, 64), np.uint16); v[..., 7::8] |= x; v.view(np.uint8)", "uint32[2, 8]"),
    # A mask of 32 lanes asks for a look-up that is wider than a register.
    ("np.packbits(x[:2][x & 1] & 1)", "uint8[64]"),
    # Nothing reads the top-k's positions, and it has no other result.
    ("np.where(np.array([3.0]), 1.5, np.argsort(x, kind='stable'))", "uint16[1, 1]"),
    # A slice of `bl` is a new row-major array, which decides the order of a sum.
    ("(bl.slice(x.T, [0, 0], [30, 9]).astype(np.float32) / 7).sum()", "int8[9, 40]"),
    # The oracle refused this, and NumPy does not.
    ("v = x.astype(np.uint32); v[0] ^= x[1]; v", "int8[4]"),
]


@pytest.mark.parametrize(("body", "layout"), PROGRAMS)
def test_regression(checker, body, layout):
    checker.check(body, inputs_for(body, {"x": layout}), EVERY_RUN)
    checker.assert_agreed()
