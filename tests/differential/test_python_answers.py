"""`is`, `==` and isinstance in program text, beside Python's own answers."""

import itertools
import re

import numpy as np
import pytest

from tests.differential import compare
from tests.differential.driver import INTERPRETED

X = {"x": np.arange(6, dtype=np.uint8)}


def parts(text):
    return re.split(r"\s*[;\n]\s*", text.strip())


TYPES = parts("x.dtype; x.dtype.type; np.uint8; np.dtype('u1'); np.float64; np.dtype(float); float; None")
SEQUENCES = parts("[0, 1]; (0, 1); range(2); range(3)[:2]; (i for i in range(2)); reversed([1, 0])")
VALUES = parts("""
    True; 1; 1.0; 'u1'; x; x[0]; x[0, ...]; x.sum() / 2; np.float32(1); np.int64(1); np.True_
    {}; {0: 1}.keys(); {0: 1}.items(); zip(); enumerate(x); [i for i in x]; slice(1)
""")
CLASSES = parts("""
    bool; int; float; str; tuple; list; range; dict; slice; (str, (int, float)); np.dtype; np.ndarray
    np.generic; np.number; np.integer; np.signedinteger; np.unsignedinteger; np.inexact; np.floating
    np.uint8; np.float64; np.bool
""")


def check(driver, questions):
    source = compare.program(f"np.array([{', '.join(questions)}])", X)
    scope = {}
    exec(source.replace("import bitlathe as bl", ""), scope)
    (answer,) = driver.answers(source, X, INTERPRETED[:1])
    assert answer.status == "ok", answer.message
    expected = scope["f"](**X).tolist()
    assert dict(zip(questions, answer.outputs[0].tolist(), strict=True)) == dict(
        zip(questions, expected, strict=True)
    )


@pytest.mark.parametrize("value", TYPES + SEQUENCES + VALUES)
def test_isinstance(driver, value):
    check(driver, [f"isinstance({value}, {name})" for name in CLASSES])


def test_types_and_their_classes(driver):
    check(driver, [f"{a} is {b}" for a, b in itertools.product(TYPES, TYPES)])
    check(driver, [f"{a} == {b}" for a, b in itertools.product(TYPES[:-1], [*TYPES[:-1], "'uint8'"])])


def test_lazy_sequences_equal_no_list(driver):
    check(driver, [f"{a} == {b}" for a, b in itertools.product(SEQUENCES, SEQUENCES)])


def test_identity(driver):
    same = parts("x; x[...]; np.asarray(x); x.squeeze(); np.atleast_1d(x); np.atleast_2d(x); x.copy()")
    check(driver, [f"x is {other}" for other in same])
    check(driver, ["(np.int8(1) > 0) is np.True_", "np.True_ is True", "x.sum is x.sum", "len(x) is x.size"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("np.nan is float('nan')", "compare with =="),
        ("1000 is x.size + 994", "compare with =="),
        ("np.max is np.amax", "compare with =="),
        ("pairs = zip(x, x); len(list(pairs)) + len(list(pairs))", "used already"),
    ],
)
def test_what_cannot_be_answered_is_refused(driver, body, cause):
    (answer,) = driver.answers(compare.program(body.replace("; ", "\n"), X), X, INTERPRETED[:1])
    assert answer.status == "refused"
    assert cause in answer.message
