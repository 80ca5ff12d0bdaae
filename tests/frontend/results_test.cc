// What programs compute. Each expected value is what NumPy 2.4 gives for the same text.
#include <gtest/gtest.h>

#include "tests/frontend/harness.h"

namespace bitlathe::frontend {
namespace {

struct Case {
  std::string_view body;
  std::string_view expected;
};

void ExpectResults(std::initializer_list<Case> cases) {
  for (const auto& [body, expected] : cases) EXPECT_EQ(OutcomeOf(body), expected) << body;
}

TEST(Results, PythonSubset) {
  ExpectResults({
      {"(1 << 64) - 1, (0xFFFFFFFFFFFFFFFF * 0x9E3779B97F4A7C15) & 0xFFFF, -7 >> 1, ~0b1_0 & 0o17",
       "uint64[] 18446744073709551615; int64[] 33771; int64[] -4; int64[] 13"},
      {"-7 // 2, -7 % 2, 7.5 // -2, 7 % -2.5, 2**-1, -2**2, 2**3**2, 1e3, .5",
       "int64[] -4; int64[] 1; float64[] -4; float64[] -0.5; float64[] 0.5; int64[] -4; int64[] 512; "
       "float64[] 1000; float64[] 0.5"},
      {"(2**70 + 2**17 + 1) / 2**68, 2**53 + 1 > 2.0**53, True & False, True + True",
       "float64[] 4.000000000000001; bool[] 1; bool[] 0; int64[] 2"},
      {"1 < 2 < 2, 0 or 5, 3 and 0, not [], 2 in (1, 2), 3 not in [3], None is not None",
       "bool[] 0; int64[] 5; int64[] 0; bool[] 1; bool[] 1; bool[] 0; bool[] 0"},
      {"a, (b, *c), d = 1, [2, 3, 4], 5\n"
       "a, b, sum(c), d",
       "int64[] 1; int64[] 2; int64[] 7; int64[] 5"},
      {"[a * b for a in range(4) if a % 2 for b in (1, 10)]", "int64[] 1; int64[] 10; int64[] 3; int64[] 30"},
      {"t = 0\n"
       "for k, (a, b) in enumerate(zip(range(9), reversed([1, 2, 3, 4])), start=1):\n"
       "    if k == 2: continue\n"
       "    elif k == 4: break\n"
       "    t += k * a * b\n"
       "t",
       "int64[] 12"},
      {"s = [1]; alias = s; s += (2,); s.append(3); s.insert(0, s.pop()); s[1:] = 7, 8\n"
       "alias + [0] * 2",
       "int64[] 3; int64[] 7; int64[] 8; int64[] 0; int64[] 0"},
      {"s = [1]\n"
       "for k in s:\n"
       "    if k < 4: s.append(k + 1)\n"
       "s[::-2]",
       "int64[] 4; int64[] 2"},
      {"min(3, 1, 2), max([1.5, 0]), abs(-2), int(-2.7), round(2.5), len(x), (255).bit_length(), *divmod(7, "
       "2)",
       "int64[] 1; float64[] 1.5; int64[] 2; int64[] -2; int64[] 2; int64[] 2; int64[] 8; int64[] 3; int64[] "
       "1"},
      {"def g(a: int, b: 'T' = 2, *rest, k=1) -> tuple[int, ...]:\n"
       "    return (a + b + sum(rest)) * k * len(x)\n"
       "g(1), g(*[1, 2, 3], **{'k': 2}), g(b=1, a=0)",
       "int64[] 6; int64[] 24; int64[] 2"},
      {"def fact(k): return 1 if k == 0 else k * fact(k - 1)\n"
       "fact(10)",
       "int64[] 3628800"},
      {"d = {f'u{k}': k for k in (1, 2)}; d['z'] = 5\n"
       "[d.get('q', 0), *d.values(), np.dtype(list(d)[1]).itemsize]",
       "int64[] 0; int64[] 1; int64[] 2; int64[] 5; int64[] 2"},
      {"x[(slice(None), slice(1, None))], x[np.s_[1, ::2]], x[np.newaxis, *[0, 1]]",
       "uint8[2, 2] 50 100 200 250; uint8[2] 150 250; uint8[1] 50"},
      {"x.ndim, x.size, v.itemsize, v.nbytes, x.dtype == np.uint8, v.dtype != 'i2', x.dtype.kind in 'iu', "
       "np.prod(x.shape)",
       "int64[] 2; int64[] 6; int64[] 2; int64[] 12; bool[] 1; bool[] 0; bool[] 1; int64[] 6"},
      {"np.iinfo(v.dtype).min, np.iinfo(np.uint64).max, np.finfo('f2').max, np.finfo(r.dtype).eps",
       "int64[] -32768; uint64[] 18446744073709551615; float16[] 65504; float32[] 1.1920928955078125e-07"},
      {"isinstance(x, np.ndarray), isinstance(n, (int, np.integer)), np.issubdtype(v.dtype, "
       "np.unsignedinteger)",
       "bool[] 1; bool[] 1; bool[] 0"},
      {"sum(row for row in x), sum(x[0, k] for k in range(n)), i.tolist()[0], n.item()",
       "uint8[3] 150 250 94; uint8[] 50; int64[] 2; int64[] 2"},
  });
}

TEST(Results, Promotion) {
  ExpectResults({
      {"x[1] + 200, x[1] + np.int8(1), x[1] * 0.5, r[:1] + 2**40, (v > 0)[:2] + 1",
       "uint8[3] 94 144 194; int16[3] 151 201 251; float64[3] 75 100 125; float32[1] 1099511627776; int64[2] "
       "2 1"},
      {"(v[:1] + r[:1].astype('f2')), i + r[0], x[0, 1].astype('u8') + n, np.sqrt(x[0, 2]), x[0] / x[0, 1]",
       "float32[1] 4.5; float64[2] 3.5 1.5; float64[] 52; float16[] 10; float64[3] 0 1 2"},
      {"x[0] < -1, x[0] != 2**70, 256 > x[1]", "bool[3] 0 0 0; bool[3] 1 1 1; bool[3] 1 1 1"},
      {"a = np.int64([-1, 2**63 - 1, 5]); b = np.uint64([2**64 - 1, 2**63, 5])\n"
       "a < b, b > a, a == b",
       "bool[3] 1 1 0; bool[3] 1 1 0; bool[3] 0 0 1"},
      {"a = v[:3] > 0; b = v[:3] < 4\n"
       "a + b, a * b, a > b, np.minimum(a, b), a << b",
       "bool[3] 1 1 1; bool[3] 1 0 0; bool[3] 0 0 1; bool[3] 1 0 0; int8[3] 2 0 1"},
      {"np.add(x[1], 300, dtype=np.uint16), np.where(i, x[0, 1], -1), x[1].clip(-5, 999), x[1].clip(160, n + "
       "208)",
       "uint16[3] 450 500 550; uint8[2] 50 255; uint8[3] 150 200 250; int64[3] 160 200 210"},
      {"np.array([1, 2.5]), np.array([True, 2]), np.array([2**63]), np.array([x[0, 1], 300]), np.array([])",
       "float64[2] 1 2.5; int64[2] 1 2; uint64[1] 9223372036854775808; int64[2] 50 300; float64[0]"},
      {"np.array([[n, 1], i]), np.array([-1.7], np.int8), np.uint8(v[:2])",
       "int64[2, 2] 2 1 2 0; int8[1] -1; uint8[2] 3 255"},
      {"np.arange(250, 258, 3, 'u1'), np.arange(3, -1, -1, 'u1'), np.arange(0, 0.4, 0.1), np.arange(5, 1)",
       "uint8[3] 250 253 0; uint8[4] 3 2 1 0; float64[4] 0 0.1 0.2 0.30000000000000004; int64[0]"},
  });
}

TEST(Results, Arithmetic) {
  ExpectResults({
      {"v**3, 2**i, 10**np.arange(3), r**-1, r**2",
       "int16[6] 27 -1 64 -1 125 -729; int32[2] 4 1; int64[3] 1 10 100; float32[4] 0.6666666865348816 "
       "-0.4000000059604645 nan -inf; float32[4] 2.25 6.25 nan 0"},
      {"2.0**np.int32([-1075, -1074, -1, 1023, 1024, -2**31]), np.float32(2)**np.int16([-150, -149, 127, "
       "128])",
       "float64[6] 0 5e-324 0.5 8.98846567431158e+307 inf 0; float32[4] 0 1.401298464324817e-45 "
       "1.7014118346046923e+38 inf"},
      {"np.round(r), np.round(v * 5, -1), np.round(np.float64(2.675), 2)",
       "float32[4] 2 -2 nan -0; int16[6] 20 0 20 0 20 -40; float64[] 2.68"},
      {"np.sign(r), np.bitwise_count(v), np.floor(i), np.diff(x[1])",
       "float32[4] 1 -1 nan 0; uint8[6] 2 1 1 1 2 2; int32[2] 2 0; uint8[2] 50 50"},
      {"x.sum(), v.sum(), (v > 0).sum(), x.sum(0, np.uint8), x[:0].sum(), x[:0].max(initial=7), x.max(1, "
       "keepdims=True)",
       "uint64[] 750; int64[] 1; int64[] 3; uint8[3] 150 250 94; uint64[] 0; uint8[] 7; uint8[2, 1] 100 250"},
      {"r.argmax(), r[:2].argmin(), v[:4].argmin(), (x > 60).argmax(1), np.float32([-0.0, 0.0]).argmax()",
       "int64[] 2; int64[] 1; int64[] 1; int64[2] 2 0; int64[] 0"},
      {"np.bitwise_and.reduce(x[:0]), np.bitwise_xor.reduce(x, None), v.cumsum(), np.count_nonzero(x, 1)",
       "uint8[3] 255 255 255; uint8[] 242; int64[6] 3 2 6 5 10 1; int64[2] 2 3"},
      {"np.ones(4099, np.float16).sum(), np.ones((2, 33, 70), np.float32).sum((1, 2))",
       "float16[] 4100; float32[2] 2310 2310"},
  });
}

TEST(Results, BytesAndBits) {
  ExpectResults({
      {"x.ravel().view('>u2'), x.ravel().view('<u2'), v[:1].astype('>i2').view('u1')",
       "uint16[3] 50 25750 51450; uint16[3] 12800 38500 64200; uint8[2] 0 3"},
      {"b = x.ravel().view('>u2')\n"
       "b[1:].copy().view('u1'), (b + 0)[:1].view('u1'), b.byteswap(), np.array([b[:1]]).view('u1')",
       "uint8[4] 100 150 200 250; uint8[2] 50 0; uint16[3] 12800 38500 64200; uint8[1, 2] 0 50"},
      {"np.frombuffer(x, '>i2', 2, 1), np.frombuffer(v.tobytes(), np.int32), "
       "r[:1].view(np.dtype('f4').newbyteorder()).view('>u4')",
       "int16[2] 12900 -26936; int32[3] -65533 -65532 -589819; uint32[1] 49215"},
      {"np.packbits(v > 0), np.packbits(x, 0, bitorder='little'), np.unpackbits(x[0, 1:], count=-6), "
       "np.unpackbits(x[1, :1], count=10)",
       "uint8[1] 168; uint8[1, 3] 2 3 3; uint8[10] 0 0 1 1 0 0 1 0 0 1; uint8[10] 1 0 0 1 0 1 1 0 0 0"},
      {"a = x.reshape((1,) * 14 + (2, 3))\n"
       "np.packbits(np.unpackbits(a, 14), 14).ravel(), a.repeat(2, 14).sum(), np.tile(a, "
       "20).astype('f4').sum(-1).ravel()",
       "uint8[6] 0 50 100 150 200 250; uint64[] 1500; float32[2] 3000 12000"},
  });
}

TEST(Results, Rearranging) {
  ExpectResults({
      {"x.reshape(3, 2, order='F'), x.ravel('F'), np.moveaxis(x[None], [0, 1], [2, 0])",
       "uint8[3, 2] 0 200 150 100 50 250; uint8[6] 0 150 50 200 100 250; uint8[2, 3, 1] 0 50 100 150 200 "
       "250"},
      {"np.roll(x, (1, -4), (0, 1)), np.roll(x, 8), np.repeat(v[:4], [2, 2, 0, 1])",
       "uint8[2, 3] 200 250 150 50 100 0; uint8[2, 3] 200 250 0 50 100 150; int16[5] 3 3 -1 -1 -1"},
      {"np.pad(v[:3], (5, 6), 'reflect'), np.pad(v[:2], (3, 5), 'wrap'), np.pad(v[:2], 5, 'symmetric')",
       "int16[14] -1 3 -1 4 -1 3 -1 4 -1 3 -1 4 -1 3; int16[10] -1 3 -1 3 -1 3 -1 3 -1 3; int16[12] 3 3 -1 "
       "-1 3 3 -1 -1 3 3 -1 -1"},
      {"np.pad(x[:1, 1:], ((1, 0), (1, 1)), constant_values=((1, 2), (3, 4))), np.pad(v[:1], 2, 'edge')",
       "uint8[2, 4] 3 1 1 4 3 50 100 4; int16[5] 3 3 3 3 3"},
      {"np.dstack([i, i]), np.column_stack([i, v[:2]]), np.hstack([n, i]), np.concatenate([x[:1], i], None)",
       "int32[1, 2, 2] 2 2 0 0; int32[2, 2] 2 3 0 -1; int64[3] 2 2 0; int32[5] 0 50 100 2 0"},
      {"np.array_split(v, [4, 2, -1])", "int16[4] 3 -1 4 -1; int16[0]; int16[3] 4 -1 5; int16[1] -9"},
      {"v[[-1, 0]], x[:, i], x[i // 2, i], x[-1, v[1]], v[i[:, None]], v[[]]",
       "int16[2] -9 3; uint8[2, 2] 100 0 250 150; uint8[2] 250 0; uint8[] 250; int16[2, 1] 4 3; int16[0]"},
      {"x[range(2)], x[range(2), i]", "uint8[2, 3] 0 50 100 150 200 250; uint8[2] 100 150"},
      {"c = v.reshape(2, 1, 3)\n"
       "c[0, :, i], c[:, 0, i], c[..., i[:1]], c[[1], ..., [2]]",
       "int16[2, 1] 4 3; int16[2, 2] 4 3 -9 -1; int16[2, 1, 1] 4 -9; int16[1, 1] -9"},
      {"np.arange(300)[v.astype('i1')], v[x[0] // 20], v[big.argmax()]",
       "int64[6] 3 299 4 299 5 291; int16[3] 3 4 -9; int16[] 3"},
  });
}

TEST(Results, Assignment) {
  ExpectResults({
      {"out = np.empty(6, np.int16); out[::2] = v[:3]; out[::-2] = 7; out[1:3] |= 8\n"
       "out",
       "int16[6] 3 15 -1 7 4 7"},
      {"a = x.copy(); row = a[1]; column = a.T[::-1][0]; row[1:] = 1, 2; column += 1\n"
       "a, row, column",
       "uint8[2, 3] 0 50 101 150 1 3; uint8[3] 150 1 3; uint8[2] 101 3"},
      {"a = np.zeros(2, np.uint16); a.view('u1')[1::2] = i; a.view('>u2')[1] = 1\n"
       "a",
       "uint16[2] 512 256"},
      {"a = x.copy(); flat = a.reshape(-1); other = a.T.reshape(-1); part = a[:, :2].ravel(); flat[1] = 9\n"
       "a[0], other, part",
       "uint8[3] 0 9 100; uint8[6] 0 150 50 200 100 250; uint8[4] 0 50 150 200"},
      {"a = v.copy(); a[1:] = a[:-1]; a[::-1] += a\n"
       "a",
       "int16[6] 8 2 3 3 2 8"},
      {"a = v.copy(); first = a[0]; picked = a[i]; same = np.asarray(a); a[...] = 1\n"
       "first, picked, same",
       "int16[] 3; int16[2] 4 3; int16[6] 1 1 1 1 1 1"},
      {"a = b = n; a += 1; c = d = i; c += 1\n"
       "b, d",
       "int64[] 2; int32[2] 3 1"},
      {"a = np.zeros((2, 2), np.int8); np.add(i, 127, out=a); np.negative(a[0], out=a[1], where=i > 0)\n"
       "a",
       "int8[2, 2] -127 127 127 127"},
      {"a = np.zeros(3, np.uint16); x.sum(0, out=a); a[a > 300] = 1; a[n - 2] = 2.9\n"
       "a",
       "uint16[3] 2 250 1"},
      {"v[v > 3] -= 256; x[n - 1] |= 1; x[0, n] += 0.5\n"
       "v, x",
       "int16[6] 3 -1 -252 -1 -251 -9; uint8[2, 3] 0 50 100 151 201 251"},
      {"a = np.ones(4, int); k = 0\n"
       "for e in a[:3]:\n"
       "    k += 1; a[k] += e\n"
       "a",
       "int64[4] 1 2 3 4"},
      {"a = x.T + 1; flat = a.reshape(-1); flat[0] = 9\n"
       "flat",
       "uint8[6] 9 151 51 201 101 251"},
  });
}

}  // namespace
}  // namespace bitlathe::frontend
