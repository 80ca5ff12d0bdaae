#include "compiler/vectorize/lane_sums.h"

#include <algorithm>

namespace bitlathe {
namespace {

InstId AddNeighbours(VectorBuilder& builder, InstId vector) {
  const DType narrow = builder.dtype(vector);
  if (narrow == DType::kUint8) {
    return builder.Add({.kind = Inst::Kind::kSumBytes,
                        .dtype = DType::kUint64,
                        .lanes = builder.lanes(vector) / 8,
                        .operands = {vector}});
  }
  const DType wide = (IsSigned(narrow) ? SignedOfSize : UnsignedOfSize)(2 * ByteSize(narrow));
  const InstId pairs = builder.Bitcast(vector, wide);
  const InstId width = builder.Constant(wide, builder.lanes(pairs), BitWidth(narrow));
  const InstId low =
      IsSigned(narrow)
          ? builder.Apply(Op::kShr, {builder.Apply(Op::kShl, {pairs, width}), width})
          : builder.Apply(Op::kAnd, {pairs, builder.Constant(wide, builder.lanes(pairs), AllOnes(narrow))});
  return builder.Apply(Op::kAdd, {low, builder.Apply(Op::kShr, {pairs, width})});
}

}  // namespace

InstId CombineVectors(VectorBuilder& builder, Op combine, std::vector<InstId> vectors) {
  for (size_t next = 0; next + 1 < vectors.size(); next += 2) {
    vectors.push_back(builder.Apply(combine, {vectors[next], vectors[next + 1]}));
  }
  return vectors.back();
}

InstId CombineLanes(VectorBuilder& builder, Op combine, InstId vector) {
  for (int half = builder.lanes(vector) / 2; half > 0; half /= 2) {
    vector = builder.Apply(combine, {builder.Slice(vector, 0, half), builder.Slice(vector, half, half)});
  }
  return vector;
}

InstId WideningSum(VectorBuilder& builder, std::vector<InstId> vectors, Bits largest, int bytes) {
  while (ByteSize(builder.dtype(vectors[0])) < bytes) {
    // Vectors are added in their own width for as long as that cannot overflow. For a signed type
    // `largest` is twice the greatest magnitude, so the same test serves.
    const size_t batch = std::min<Bits>(AllOnes(builder.dtype(vectors[0])) / largest, vectors.size());
    std::vector<InstId> wider;
    for (std::span<const InstId> rest = vectors; !rest.empty();
         rest = rest.subspan(std::min(batch, rest.size()))) {
      const std::span<const InstId> some = rest.first(std::min(batch, rest.size()));
      wider.push_back(AddNeighbours(builder, CombineVectors(builder, Op::kAdd, {some.begin(), some.end()})));
    }
    largest = (largest * batch + 1) * 2;
    vectors = std::move(wider);
  }
  return CombineVectors(builder, Op::kAdd, std::move(vectors));
}

InstId ScanLanes(VectorBuilder& builder, Op combine, InstId vector) {
  const int count = builder.lanes(vector);
  const int section = kSectionBytes / ByteSize(builder.dtype(vector));
  const DType type = builder.dtype(vector);
  const InstId identity = builder.Constant(type, count, ReductionStart(combine, type));
  for (int distance = 1; distance < count; distance *= 2) {
    // First within each section; then each section gets the total of one before it.
    std::vector<int64_t> picks;
    for (int lane = 0; lane < count; ++lane) {
      const bool within = distance < section;
      const int source = within ? lane - distance : (lane - distance) | (section - 1);
      picks.push_back((within ? lane % section : lane) >= distance ? source : count + lane);
    }
    vector = builder.Apply(combine, {vector, builder.Shuffle(vector, identity, std::move(picks))});
  }
  return vector;
}

}  // namespace bitlathe
