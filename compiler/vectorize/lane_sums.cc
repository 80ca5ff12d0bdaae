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
  if (narrow == DType::kInt16)
    return SumOfPairProducts(builder, vector, builder.Constant(narrow, builder.lanes(vector), 1));
  const DType wide = (IsSigned(narrow) ? SignedOfSize : UnsignedOfSize)(2 * ByteSize(narrow));
  const InstId pairs = builder.Bitcast(vector, wide);
  const InstId width = builder.Constant(wide, builder.lanes(pairs), BitWidth(narrow));
  const InstId low =
      IsSigned(narrow)
          ? builder.Apply(Op::kShr, {builder.Apply(Op::kShl, {pairs, width}), width})
          : builder.Apply(Op::kAnd, {pairs, builder.Constant(wide, builder.lanes(pairs), AllOnes(narrow))});
  return builder.Apply(Op::kAdd, {low, builder.Apply(Op::kShr, {pairs, width})});
}

constexpr int kNoGroup = -1;

// A vector of partial totals, and the group that each lane belongs to.
struct Partial {
  InstId vector;
  std::vector<int> groups;
};

// Combines pairs of lanes in both, into one vector. No shuffle leaves its section before it has to.
Partial Halved(VectorBuilder& builder, Op combine, const Partial& a, const Partial& b) {
  const auto count = static_cast<int>(a.groups.size());
  int distance = 1;
  while (a.groups[distance] != a.groups[0]) distance *= 2;
  const int block =
      std::min(count, std::max(2 * distance, kSectionBytes / ByteSize(builder.dtype(a.vector))));
  std::vector<int64_t> firsts;
  std::vector<int64_t> seconds;
  std::vector<int> groups;
  for (int start = 0; start < count; start += block) {
    for (const int side : {0, count}) {
      for (int lane = start; lane < start + block; ++lane) {
        if ((lane & distance) != 0) continue;
        firsts.push_back(side + lane);
        seconds.push_back(side + lane + distance);
        groups.push_back((side == 0 ? a : b).groups[lane]);
      }
    }
  }
  return {builder.Apply(combine, {builder.Shuffle(a.vector, b.vector, std::move(firsts)),
                                  builder.Shuffle(a.vector, b.vector, std::move(seconds))}),
          std::move(groups)};
}

}  // namespace

InstId CombineGroups(VectorBuilder& builder, Op combine, std::span<const InstId> vectors, int groups) {
  const int count = builder.lanes(vectors[0]);
  const int width = count * static_cast<int>(vectors.size()) / groups;
  std::vector<Partial> partials;
  for (int position = 0; const InstId vector : vectors) {
    Partial& partial = partials.emplace_back(vector);
    for (int lane = 0; lane < count; ++lane) partial.groups.push_back(position++ / width);
  }
  for (int left = width; left > 1; left /= 2) {
    if (partials.size() == 1) partials.push_back({partials[0].vector, std::vector(count, kNoGroup)});
    for (size_t i = 0; i < partials.size(); i += 2)
      partials[i / 2] = Halved(builder, combine, partials[i], partials[i + 1]);
    partials.resize(partials.size() / 2);
  }
  std::vector<InstId> pieces;
  for (int group = 0; const Partial& partial : partials) {
    std::vector<int64_t> picks(std::min(count, groups));
    for (int64_t& pick : picks) pick = std::ranges::find(partial.groups, group++) - partial.groups.begin();
    pieces.push_back(builder.Shuffle(partial.vector, std::move(picks)));
  }
  return builder.Concat(pieces);
}

InstId SumOfPairProducts(VectorBuilder& builder, InstId a, InstId b) {
  return builder.Add({.kind = Inst::Kind::kPairProducts,
                      .dtype = DType::kInt32,
                      .lanes = builder.lanes(a) / 2,
                      .operands = {a, b}});
}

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
    const size_t batch = std::clamp<Bits>(AllOnes(builder.dtype(vectors[0])) / largest, 1, vectors.size());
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
