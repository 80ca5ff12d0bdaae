"""Random statements that compute. Each function adds a few to a draft."""

import re

import numpy as np

from tests.differential.data import FLOATS, INTEGERS, spelled

COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]

# x and y are arrays, m and n literals, s and t shift counts, T and U types, and C a comparison.
ON_BITS = """
    (x << s) >> s; (x >> s) << s; (x << s) >> t; (x << s) << t; (x >> s) >> t; (x << s) | (x >> t)
    ((x >> s) & m) << t; (x & m) >> s; (x & m) | (x & n); (x | m) & n; (x ^ m) ^ n; ((x << s) | y) & m
    x & (x | y); x | (x & y); x & ~x; ~x & ~y; (x ^ y) ^ x; (x ^ y) C 0; -(x & 1) ^ (x >> 1)
    (x & m) C n; (x & m) // n; (x & m) % n; (x & m) + (y & n); np.minimum(x & m, n); abs(x >> s)
    (x & m).astype(T) + (y & n); (x >> s).astype(T).astype(U); (x.astype(T) * x.astype(T)) >> s
"""
ON_NUMBERS = """
    (x + m) - n; m - (x + n); x * m * n; (x + y) - y; x - x; 0 - x; x + -y; x * 0; x + 0; abs(-x)
    x C x; ~(x C y); ~(x C m); x - y C 0; x + m C n; np.where(x C y, x, y); np.where(x C m, 1, 0)
    np.maximum(np.maximum(x, m), n); x.astype(T).astype(U); x.astype(T) C m; (x.astype(T) + y).astype(U)
"""


def bitwise(d):
    x = d.operand("biu")
    a, b = d.sample([x, d.partner(x)], 2)
    d.let(f"{a} {d.pick('&', '|', '^')} {d.pick('', '', '', '~') if a is not x else ''}{b}")


def shift(d):
    x = d.operand("iu")
    operator = d.pick("<<", ">>")
    if d.chance(0.6):
        d.let(f"{x} {operator} {d.randint(0, x.bits + 1)}")
    elif d.chance(0.2):
        d.let(f"{d.partner(x)} {operator} {x}")
    else:
        d.let(f"{x} {operator} ({d.partner(x)}{d.pick('', f' & {x.bits - 1}', ' & 7')})")


def arithmetic(d):
    x = d.operand()
    a, b = (x, d.partner(x)) if d.chance(0.75) else (d.partner(x), x)
    d.let(f"{a} {d.pick('+', '+', '+', '-', '-', '*', '*', '//', '%', '/')} {b}")


def function(d):
    x = d.operand()
    y = d.partner(x)
    name = d.pick("minimum", "maximum", "minimum", "maximum", "logical_and", "logical_or", "logical_xor")
    wider = spelled(np.promote_types(x.dtype, d.choice(INTEGERS))) if x.kind != "f" else "np.float64"
    typed = f"np.{d.pick('add', 'subtract', 'multiply')}({x}, {y}, dtype={wider})"
    d.let(d.pick(f"np.{name}({x}, {y})", f"np.{name}({y}, {x})", typed, f"divmod({x}, {y})[{d.pick(0, 1)}]"))


def clip(d):
    x = d.operand("iuf")
    d.let(f"np.clip({x}, {d.partner(x)}, {d.partner(x)})")


def power(d):
    x = d.operand("iuf")
    if x.kind == "f":  # Other powers of floats differ between C libraries.
        d.let(f"{x} ** {d.pick(0, 1, 2, 2)}")
    else:
        d.let(d.pick(f"{x} ** {d.randint(0, 7)}", f"2 ** ({x} & {d.pick(3, 7, 63)})"))


def unary(d):
    x = d.operand()
    forms = ["-{}", "abs({})", "np.logical_not({})"]
    if x.kind == "f":
        forms += [f"np.{name}({{}})" for name in ("floor", "ceil", "trunc", "rint", "round", "sqrt", "isnan")]
    else:
        forms += ["~{}", "~{}", "np.bitwise_count({})", "{}.byteswap()"]
    d.let(d.choice(forms).format(x))


def bit_count(d):
    name = d.pick("count_ones", "leading_zeros", "trailing_zeros", "find_first_set", "reverse_bits")
    d.let(f"bl.{name}({d.operand('iu')})")


def comparison(d):
    x = d.operand()
    d.let(f"{x} {d.choice(COMPARISONS)} {d.partner(x)}")


def select(d):
    x = d.operand()
    condition = d.pick(f"{x} {d.choice(COMPARISONS)} {d.partner(x)}", d.partner(x))
    a, b = d.sample([x, d.partner(x)], 2)
    d.let(f"np.where({condition}, {a}, {b})")


def cast(d):
    d.let(f"{d.operand()}.astype({spelled(d.any_type())})")


def identity(d):
    """An expression that tempts the simplifier, rightly or not."""
    x = d.operand(d.pick("iu", "iu", "iuf"))
    parts = {"x": x, "y": d.like(x), "s": d.randint(0, x.bits), "t": d.randint(0, x.bits)}
    parts |= {"m": f"({d.number(x.dtype)})", "n": f"({d.number(x.dtype)})"}
    parts |= {"T": spelled(d.any_type()), "U": spelled(d.any_type()), "C": d.choice(COMPARISONS)}
    forms = ON_NUMBERS if x.kind == "f" or d.chance(0.35) else ON_BITS
    d.let(d.fill(d.choice(re.split(r"\s*[;\n]\s*", forms.strip())), parts))


def counting(d):
    x = d.operand(min_rank=1)
    axis = d.randrange(x.ndim)
    start, step = d.pick(0, 0, 1, -3), d.pick(1, 1, 2, 4, -1)
    dtype = spelled(x.dtype if x.kind != "b" else np.int64)
    count = f"np.arange({start}, {start} + {step} * {x}.shape[{axis}], {step}).astype({dtype})"
    d.let(f"{x} {d.pick('+', '*', '>>', '^', '<')} {count}[:{', None' * (x.ndim - 1 - axis)}]")


def reduction(d):
    x = d.operand(min_rank=1)
    names = ["sum", "sum", "sum", "min", "max", "any", "all", "count_nonzero", "argmin", "argmax"]
    name = d.choice(names + [f"bitwise_{op}.reduce" for op in ("and", "or", "xor") if x.kind != "f"])
    several = tuple(d.sample(range(x.ndim), d.randint(1, x.ndim)))
    axis = d.pick(d.axis(x), d.axis(x), None, d.axis(x) if name.startswith("arg") else several)
    options = f"axis={axis}" + d.pick("", "", ", keepdims=True")
    if name == "sum" and x.kind != "f" and d.chance(0.5):
        options += f", dtype={spelled(d.choice(INTEGERS))}"
    total = d.let(f"np.{name}({x}, {options})")
    if d.chance(0.5) and (axis is None or "keepdims" in options):
        d.let(f"{x} {d.pick('-', '==', '+')} {total}")


def float_sum(d):
    """Its terms are of like size and have no NaN, so that any other order shows."""
    x = d.operand("iuf", min_rank=1)
    dtype = spelled(d.pick("float16", "bfloat16", "float32", "float32", "float64"))
    x = d.let(f"{x}.astype(np.int8).astype({dtype}) / 7")
    axes = tuple(d.sample(range(x.ndim), d.randint(1, x.ndim)))
    options = d.pick("", "", "", ", initial=0.3", f", dtype={spelled(d.choice(FLOATS))}")
    d.let(f"{x}[{d.pick('...', d.any_index(x, new_axes=False))}].sum({d.pick(None, -1, axes)}{options})")


def running_sum(d):
    x = d.operand(min_rank=1)
    dtype = f", dtype={spelled(d.choice(INTEGERS))}" if x.kind != "f" and d.chance(0.6) else ""
    d.let(f"np.cumsum({x}, axis={d.pick(d.axis(x), d.axis(x), None)}{dtype})")


def top_k(d):
    x = d.operand(min_rank=1)
    axis = d.axis(x)
    d.let(f"bl.top_k({x}, {d.randint(0, x.shape[axis])}, {axis}, {d.chance(0.5)})[{d.pick(0, 1)}]")


WEIGHTS = {
    bitwise: 8,
    shift: 7,
    arithmetic: 10,
    function: 4,
    clip: 1,
    power: 1,
    unary: 5,
    bit_count: 2,
    comparison: 3,
    select: 3,
    cast: 9,
    identity: 12,
    counting: 2,
    reduction: 7,
    float_sum: 3,
    running_sum: 1.5,
    top_k: 0.7,
}
