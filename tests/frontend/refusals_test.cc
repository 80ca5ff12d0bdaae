// Each refusal, with its cause.
#include <gtest/gtest.h>

#include "tests/frontend/harness.h"

namespace bitlathe::frontend {
namespace {

struct Case {
  std::string body;
  std::string_view cause;
};

void ExpectRefusals(std::initializer_list<Case> cases) {
  for (const auto& [body, cause] : cases) ExpectRefusal(OutcomeOf(body), cause, body);
}

std::string Times(int count, std::string_view text) {
  std::string repeated;
  for (int i = 0; i < count; ++i) repeated += text;
  return repeated;
}

TEST(Refusals, OutOfScopeByName) {
  ExpectRefusals({
      {"np.exp(r)", "np.exp is not supported: transcendental functions"},
      {"r ** 1.5", "a power needs a constant whole exponent"},
      {"3 ** v", "a power needs a constant whole exponent"},
      {"np.gradient(r)", "gradients are out of scope"},
      {"x.astype('U3')", "never strings"},
      {"np.array(['a'])", "not the string 'a'"},
      {"v[v > 0] = v\nv", "cannot assign a value of shape [6] to int16[3]"},
  });
}

TEST(Refusals, Types) {
  ExpectRefusals({
      {"x << -1", "the int -1 is out of bounds for uint8"},
      {"x + 256", "the int 256 is out of bounds for uint8"},
      {"np.uint8([1, 300])", "the int 300 is out of bounds for uint8"},
      {"v[0] = np.nan\nv", "the float nan is out of bounds for int16"},
      {"np.array(2**64)", "does not fit in 64 bits"},
      {"np.logical_or(x, 2**63)", "out of bounds for int64"},
      {"r & 1", "np.bitwise_and is not defined for float32"},
      {"x.astype('u8') >> n", "np.right_shift is not defined for float64"},
      {"-(x > 0)", "np.negative is not defined for bool"},
      {"(x > 0) - (x > 1)", "np.subtract is not defined for bool"},
      {"x += 0.5\nx", "cannot cast float64 to uint8"},
      {"x |= v[:3]\nx", "cannot cast int16 to uint8"},
      {"np.add(v, 1, dtype='u2')", "cannot cast int16 to uint16"},
      {"np.less(v, 1, dtype='u2')", "np.less gives bool"},
      {"v.astype('i1', casting='safe')", "under the rule 'safe'"},
      {"v ** -1", "negative power"},
      {"2 ** v", "exponent -1: integers cannot be raised to a negative power"},
      {"np.bitwise_or.reduce(r)", "not defined for float32"},
      {"bl.count_ones(r)", "needs integers, not float32"},
      {"np.packbits(r)", "needs integers or bools"},
      {"np.unpackbits(v)", "needs uint8"},
      {"np.packbits(x, bitorder='middle')", "'big' or 'little'"},
      {"np.iinfo(r.dtype)", "needs an integer type"},
  });
}

TEST(Refusals, Shapes) {
  ExpectRefusals({
      {"x + v", "cannot broadcast the shapes [2, 3] and [6]"},
      {"x.reshape(2, -1, 2)", "cannot reshape uint8[2, 3] to [2, -1, 2]: 3 is not a multiple of 2"},
      {"x.reshape(5)", "it has 6 elements, not 5"},
      {"x.reshape(-1, -1)", "only one extent may be -1"},
      {"x[:0].reshape(0, -1)", "ambiguous"},
      {"x.transpose(0)", "name each axis once"},
      {"x.sum(2)", "axis 2 is out of bounds for rank 2"},
      {"x.sum((0, -2))", "axis 0 is repeated"},
      {"x.squeeze(0)", "its extent is not 1"},
      {"np.broadcast_to(x, (3,))", "cannot broadcast uint8[2, 3] to [3]"},
      {"np.concatenate([x, x.T])", "their other extents must match"},
      {"np.concatenate([n, n])", "rank 0"},
      {"np.concatenate([])", "at least one array"},
      {"np.stack([v, i])", "all must have one shape"},
      {"np.array([[1], [2, 3]])", "ragged"},
      {"np.split(v, 4)", "cannot split 6 elements into 4 equal sections"},
      {"np.split(v, 0)", "must be positive"},
      {"np.vsplit(v, 2)", "rank 2 or more"},
      {"np.repeat(v, [1, 2])", "2 counts for 6 elements"},
      {"np.repeat(v, -1)", "negative"},
      {"np.tile(v, -1)", "negative"},
      {"np.pad(v, -1)", "must not be negative"},
      {"np.pad(v, 1, 'mean')", "pad mode 'mean'"},
      {"np.pad(v[:0], 1, 'edge')", "cannot extend the empty axis"},
      {"x.view('u2')", "the last axis has 3 bytes, which is not a multiple of 2"},
      {"n.view('u1')", "a change of width needs an axis"},
      {"np.frombuffer(x, 'u4')", "not a multiple of 4"},
      {"np.frombuffer(x, 'u1', 7)", "too few for 7 elements"},
      {"np.unpackbits(x, count=-49)", "drops more than the 48 bits"},
      {"x[:0].max(0)", "is empty, so it has no minimum or maximum"},
      {"v[:0].argmin()", "is empty"},
      {"np.arange(0, 5, 0)", "must not be 0"},
      {"np.zeros(-1)", "negative extent"},
      {"np.add(x, 1, out=v)", "cannot store a result of shape [2, 3] in int16[6]"},
      {"x[0] = v\nx", "cannot assign a value of shape [6] to uint8[3]"},
  });
}

TEST(Refusals, Indices) {
  ExpectRefusals({
      {"x[2]", "index 2 is out of bounds for axis 0 with size 2"},
      {"x[0, 0, 0]", "too many indices"},
      {"x[..., ...]", "only one ellipsis"},
      {"v[::0]", "step must not be 0"},
      {"v[1.0]", "an index must be an integer"},
      {"v[:1.0]", "expected an integer"},
      {"unused = x[:, [0, -4]]\nx", "index -4 is out of bounds for axis 1 with size 3"},
      {"v[v]", "test.py:4:12: index -9 is out of bounds for axis 0 with size 6"},
      {"x[n]", "index 2 is out of bounds for axis 0 with size 2"},
      {"v[:0].take(i)", "size 0"},
      {"np.take_along_axis(x, i, 1)", "needs indices of rank 2"},
  });
}

TEST(Refusals, SliceDialects) {
  ExpectRefusals({
      {"bl.dynamic_slice(v, [r[0]], [1])", "start must be an integer"},
      {"bl.dynamic_slice(v, [0.0], [1])", "start must be an integer"},
      {"bl.dynamic_slice(v, [0], [0])", "must be from 1 to 6, not 0"},
      {"bl.dynamic_slice(v, [0], [7])", "must be from 1 to 6, not 7"},
      {"bl.dynamic_slice(v, [0], [1], [0])", "must be at least 1"},
      {"bl.dynamic_slice(x, [0], [1, 1])", "one start for each axis"},
      {"bl.dynamic_slice(x, i, [1])", "one length and one stride for each axis"},
      {"bl.dynamic_update_slice(i, v, [0])", "does not fit"},
      {"bl.onnx_slice(v, [0], [1], [0], [0])", "step must not be 0"},
      {"bl.onnx_slice(x, [0, 0], [1, 1], [1, -1])", "axis 1 is repeated"},
      {"bl.onnx_slice(x, [0, 0], [1])", "must have one length"},
      {"bl.strided_slice(v, [0], [1], [0])", "step must not be 0"},
      {"bl.strided_slice(v, [6], [7], shrink_axis_mask=1)", "index 6 is out of bounds"},
      {"bl.strided_slice(v, [0], [1], [-1], shrink_axis_mask=1)", "its stride must be positive"},
      {"bl.strided_slice(x, i, i, ellipsis_mask=3)", "only one ellipsis"},
      {"bl.strided_slice(v, i, i)", "too many indices"},
      {"bl.slice(v, [-1], [1])", "neither wraps nor clamps"},
      {"bl.slice(v, [4], [3])", "neither wraps nor clamps"},
      {"bl.slice(x, [0], [1])", "one entry for each axis"},
      {"bl.split(v, [2, 3])", "must add up to the axis's 6"},
      {"bl.split(v, [7, -1])", "must not be negative"},
      {"bl.top_k(v, 7)", "k must be from 0 to"},
  });
}

TEST(Refusals, ValuesNotKnownAtCompileTime) {
  ExpectRefusals({
      {"v[:big.argmax()]", "depends on the bulk data of input 'big'"},
      {"bl.top_k(v, big[0])", "depends on the bulk data of input 'big'"},
      {"v if v.any() else i", "depends on the data of input 'v'"},
      {"v and i", "the truth of int16[6] is ambiguous"},
  });
}

TEST(Refusals, AssignmentsThatNumPyMightShowElsewhere) {
  ExpectRefusals({
      {"row = x[n - 1]; x[1] = 0\nrow", "may be a view"},
      {"for k, e in enumerate(v[:5]): v[k + 1] += e\nv", "may be a view"},
      {"a = np.broadcast_to(i, (2, 2)); a[0][0] = 1\na", "read-only"},
      {"a = v[0]; a[...] = 1\na", "cannot assign into a scalar"},
  });
}

TEST(Refusals, OutsideThePythonSubset) {
  ExpectRefusals({
      {"class A: pass\nx", "`class` is outside"},
      {"try: pass\nx", "`try` is outside"},
      {"with x: pass\nx", "`with` is outside"},
      {"(y := x)", "`:=` is outside"},
      {"{1, 2}", "sets are outside"},
      {"b'a'", "bytes literals"},
      {"import os\nx", "cannot import os"},
      {"open('f')", "the name 'open' is not defined"},
      {"@staticmethod\ndef g(): pass\nx", "decorators other than"},
      {"x.shape = 6\nx", "only names, subscripts and tuples of them can be assigned to"},
      {"break\nx", "`break` is outside a loop"},
      {"(x", "`(` is never closed"},
      {"'x", "string is never closed"},
      {"x $ 1", "unexpected character `$`"},
      {"x +", "expected an expression, not the end of the line"},
      {"y = x\n  y = x\ny", "not an indented line"},
      {"if n:\n    y = x\n  y = x\ny", "matches no outer block"},
      {"012", "cannot start with 0"},
      {"0x1g", "is not a number"},
  });
}

TEST(Refusals, PythonsOwnErrors) {
  ExpectRefusals({
      {"1 // 0", "division by zero"},
      {"1 << -1", "negative count"},
      {"a, b = v\na", "cannot unpack 6 values into 2 names"},
      {"[1][1]", "index 1 is out of bounds"},
      {"{'a': x}['b']", "no key equal to the string 'b'"},
      {"x()", "cannot call uint8[2, 3]"},
      {"np.sum(x, axes=0)", "np.sum has no parameter 'axes': it takes (a, axis,"},
      {"np.sum(x, 0, axis=0)", "two values for 'axis'"},
      {"np.tile(x)", "needs the argument 'reps'"},
      {"assert x.ndim == 1, 'flat'\nx", "the assertion fails"},
      {"if len(x) > 1: raise ValueError(f'{x!r:>9}')\nx", "raises an exception"},
      {"None", "returns nothing"},
      {"{1: x}", "name must be a string"},
  });
}

TEST(Refusals, Limits) {
  ExpectRefusals({
      {Times(5000, "(") + "x" + Times(5000, ")"), "nested past the limit of 100"},
      {Times(5000, "-") + "x", "nested past the limit of 100"},
      {"x" + Times(5000, ".T"), "nested past the limit of 100"},
      {"f(x, v, r, i, n, big)", "nested past the limit of 300"},
      {"range(10**30)", "more than 2000000 steps"},
      {"[0] * 2**62", "more than 2000000 steps"},
      {"s = [0]\nfor k in s: s.append(k)\nx", "more than 2000000 steps"},
      {"int(np.arange(10**12).sum())", "more than 268435456 bytes"},
      {"for k in range(10**5): x = ~~~x\nx", "more than 250000 nodes"},
      {"s = []; s.append(s)\nnp.array(s)", "rank limit of 16"},
      {"s = []; s.append(s)\ns", "nested past 100"},
      {"1 << 1024", "limit of 1024 bits"},
      {"10**10**10", "limit of 1024 bits"},
      {Times(2000, "a"), "name is past the limit of 1024 bytes"},
      {"s = 'a'\nfor k in range(11): s = s + s\nx", "string is past the limit of 1024 bytes"},
      {"x[(None,) * 15]", "rank 17 is past the limit of 16"},
      {"np.zeros((2**32, 2**32))", "too big"},
      {"np.tile(v, 2**62)", "too big"},
      {"np.pad(v, 2**63 - 1)", "too big"},
      {"a = np.zeros(2**57, bool)\nnp.concatenate([a] * 99)", "too big"},
      {"a = np.zeros(2**40, bool)\na[:, None] & a", "too big"},
      {std::string(64 << 20, ' ') + "x", "the text is past the limit"},
  });
}

}  // namespace
}  // namespace bitlathe::frontend
