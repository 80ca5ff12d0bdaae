#include "compiler/vectorize/vector_builder.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/base/status.h"

namespace bitlathe {

using Kind = Inst::Kind;

std::vector<bool> VectorProgram::LiveInsts() const {
  std::vector<bool> live(insts.size());
  for (const Accumulator& accumulator : accumulators) live[accumulator.start] = live[accumulator.next] = true;
  for (const Store& store : stores) {
    live[store.value] = true;
    if (store.address.run_time_offset != kNoInst) live[store.address.run_time_offset] = true;
  }
  for (InstId id = static_cast<InstId>(insts.size()) - 1; id >= 0; --id) {
    if (!live[id]) continue;
    for (InstId operand : insts[id].operands) live[operand] = true;
    if (insts[id].address.run_time_offset != kNoInst) live[insts[id].address.run_time_offset] = true;
  }
  return live;
}

VectorBuilder::VectorBuilder(const Kernel& kernel, const VectorTarget& target, int step)
    : kernel_(kernel), target_(target), program_{.step = step} {}

std::optional<int64_t> VectorBuilder::StrideOf(int stream) const {
  return kernel_.streams[stream].baked_strides[kernel_.vector_loop];
}

Address VectorBuilder::AddressOf(const ScalarExpr& access, int iteration, InstId run_time_offset) const {
  const auto stream = static_cast<int>(access.immediate);
  const std::optional<int64_t> stride = StrideOf(stream);
  return {stream, stride ? 0 : iteration, access.address.constant() + iteration * stride.value_or(0),
          run_time_offset};
}

int VectorBuilder::DepthOf(const Inst& inst) const {
  if (inst.kind == Kind::kOverlap || inst.kind == Kind::kAccumulator) return innermost_depth();
  if (inst.kind == Kind::kTotal) return innermost_depth() + 1;
  int depth = 0;
  if (inst.kind == Kind::kLoad || inst.kind == Kind::kCounter) {
    depth = innermost_depth();
    while (depth > 0 && kernel_.streams[inst.address.stream].baked_strides[depth - 1] == 0) --depth;
    if (inst.address.run_time_offset != kNoInst)
      depth = std::max(depth, program_.depths[inst.address.run_time_offset]);
  }
  for (InstId operand : inst.operands) depth = std::max(depth, program_.depths[operand]);
  return depth;
}

InstId VectorBuilder::Add(Inst inst) {
  BITLATHE_CHECK(std::has_single_bit<unsigned>(inst.lanes));
  const auto [entry, is_new] = ids_.try_emplace(inst, static_cast<InstId>(program_.insts.size()));
  if (is_new) {
    program_.depths.push_back(DepthOf(inst));
    program_.insts.push_back(std::move(inst));
  }
  return entry->second;
}

InstId VectorBuilder::Constant(DType dtype, std::vector<int64_t> lanes) {
  return Add({.kind = Kind::kConstant,
              .dtype = dtype,
              .lanes = static_cast<int>(lanes.size()),
              .data = std::move(lanes)});
}

InstId VectorBuilder::Constant(DType dtype, int lanes, Bits bits) {
  return Constant(dtype, std::vector(lanes, static_cast<int64_t>(bits)));
}

InstId VectorBuilder::Load(DType dtype, int lanes, const Address& address) {
  BITLATHE_CHECK(dtype != DType::kBool);
  return Add({.kind = Kind::kLoad, .dtype = dtype, .lanes = lanes, .address = address});
}

InstId VectorBuilder::Apply(Op op, absl::InlinedVector<InstId, 3> operands) {
  const InstId last = operands.back();
  const DType type = Info(op).type_rule == TypeRule::kBool ? DType::kBool : dtype(last);
  return Add(
      {.kind = Kind::kOp, .dtype = type, .lanes = lanes(last), .op = op, .operands = std::move(operands)});
}

InstId VectorBuilder::Cast(InstId value, DType type) {
  if (dtype(value) == type) return value;
  return Add({.kind = Kind::kOp, .dtype = type, .lanes = lanes(value), .op = Op::kCast, .operands = {value}});
}

InstId VectorBuilder::Bitcast(InstId value, DType type) {
  if (program_.insts[value].kind == Kind::kBitcast) value = program_.insts[value].operands[0];
  if (dtype(value) == type) return value;
  const int count = lanes(value) * BitWidth(dtype(value)) / BitWidth(type);
  return Add({.kind = Kind::kBitcast, .dtype = type, .lanes = count, .operands = {value}});
}

InstId VectorBuilder::Shuffle(InstId value, std::vector<int64_t> picks) {
  const auto count = static_cast<int>(picks.size());
  bool is_identity = count == lanes(value);
  for (int lane = 0; lane < count; ++lane) is_identity &= picks[lane] == lane || picks[lane] < 0;
  if (is_identity) return value;
  return Add({.kind = Kind::kShuffle,
              .dtype = dtype(value),
              .lanes = count,
              .operands = {value},
              .data = std::move(picks)});
}

InstId VectorBuilder::Shuffle(InstId first, InstId second, std::vector<int64_t> picks) {
  const int boundary = lanes(first);
  if (std::ranges::max(picks) < boundary) return Shuffle(first, std::move(picks));
  const int size = std::max(boundary, lanes(second));
  const auto widened = [&](InstId value) {
    std::vector<int64_t> padded(size, -1);
    std::iota(padded.begin(), padded.begin() + lanes(value), 0);
    return Shuffle(value, std::move(padded));
  };
  for (int64_t& pick : picks) pick += pick >= boundary ? size - boundary : 0;
  return Add({.kind = Kind::kShuffle,
              .dtype = dtype(first),
              .lanes = static_cast<int>(picks.size()),
              .operands = {widened(first), widened(second)},
              .data = std::move(picks)});
}

InstId VectorBuilder::Slice(InstId value, int start, int count) {
  if (const Inst& inst = program_.insts[value]; inst.kind == Kind::kConcat) {
    const int piece = lanes(inst.operands[0]);
    if (start % piece + count <= piece) return Slice(inst.operands[start / piece], start % piece, count);
  }
  std::vector<int64_t> picks(count);
  std::iota(picks.begin(), picks.end(), start);
  return Shuffle(value, std::move(picks));
}

InstId VectorBuilder::Splat(InstId one_lane, int count) {
  return Shuffle(one_lane, std::vector<int64_t>(count, 0));
}

InstId VectorBuilder::Concat(std::span<const InstId> pieces) {
  if (pieces.size() == 1) return pieces[0];
  return Add({.kind = Kind::kConcat,
              .dtype = dtype(pieces[0]),
              .lanes = static_cast<int>(pieces.size()) * lanes(pieces[0]),
              .operands = {pieces.begin(), pieces.end()}});
}

}  // namespace bitlathe
