#include "compiler/vectorize/cost.h"

#include <algorithm>

namespace bitlathe {
namespace {

using Kind = Inst::Kind;

constexpr double kLoadCost = 0.7;
constexpr double kStoreCost = 2;
// Of an operation that AVX2 lacks, and that LLVM spells as a short sequence.
constexpr double kEmulatedCost = 6;

class CostModel {
 public:
  CostModel(const VectorProgram& program, const VectorTarget& target)
      : insts_(program.insts), target_(target) {}

  double Registers(const Inst& inst) const { return std::max(1, inst.bytes() / target_.register_bytes); }

  double Of(const Inst& inst) const {
    switch (inst.kind) {
      case Kind::kLoad: return kLoadCost * Registers(inst);
      case Kind::kOp: return OfOp(inst);
      case Kind::kBitcast: return Operand(inst, 0).dtype == DType::kBool ? 3 : 0;
      case Kind::kShuffle: return OfShuffle(inst);
      case Kind::kConcat: return std::max(0.0, static_cast<double>(inst.operands.size()) - Registers(inst));
      case Kind::kLookup:
      case Kind::kWideLookup:
      case Kind::kPairProducts:
      case Kind::kSumBytes: return Registers(inst);
      case Kind::kRequire: return 2 + 3 * Registers(inst);
      default: return 0;
    }
  }

 private:
  const Inst& Operand(const Inst& inst, int position) const { return insts_[inst.operands[position]]; }

  double OfOp(const Inst& inst) const {
    const double registers = std::max(Registers(inst), Registers(Operand(inst, 0)));
    if (inst.lanes == 1) return 1;
    const int size = ByteSize(inst.dtype);
    switch (inst.op) {
      case Op::kShl:
      case Op::kShr: return registers * OfShift(inst);
      case Op::kMul: {
        const bool lacks_instruction = IsInteger(inst.dtype) && (size == 1 || size == 8);
        return registers * (lacks_instruction ? kEmulatedCost : 1);
      }
      case Op::kCast: return registers * (size == ByteSize(Operand(inst, 0).dtype) ? 1 : 1.5);
      case Op::kPopcount:
      case Op::kLeadingZeros:
      case Op::kTrailingZeros:
      case Op::kReverseBits: return registers * kEmulatedCost;
      default: return registers;
    }
  }

  // AVX2 shifts no bytes, and shifts 16-bit lanes only all alike. Constant counts that differ are products.
  double OfShift(const Inst& shift) const {
    const int size = ByteSize(shift.dtype);
    if (size >= 4 || target_.has_lane_shifts) return 1;
    const Inst& counts = Operand(shift, 1);
    if (counts.kind != Kind::kConstant) return size == 1 ? 12 : 6;
    const bool is_uniform = std::ranges::count(counts.data, counts.data[0]) == counts.lanes;
    if (is_uniform) return size == 1 ? 2 : 1;
    if (size == 1) return 7;
    return shift.op == Op::kShl ? 1 : 2;
  }

  double OfShuffle(const Inst& shuffle) const {
    const int source_lanes = Operand(shuffle, 0).lanes;
    const int section = kSectionBytes / ByteSize(shuffle.dtype);
    const auto is_variable = [&](InstId id) { return insts_[id].kind != Kind::kConstant; };
    const bool two_sources = std::ranges::count_if(shuffle.operands, is_variable) == 2;
    bool within_sections = true;
    bool whole_sections = true;
    bool alternates = true;
    bool takes_halves = ByteSize(shuffle.dtype) == 4;
    for (int lane = 0; lane < shuffle.lanes; ++lane) {
      const int64_t pick = shuffle.data[lane];
      if (pick < 0) continue;
      within_sections &= pick % source_lanes / section == lane / section;
      whole_sections &=
          pick % section == lane % section && pick - lane % section == shuffle.data[lane - lane % section];
      alternates &= pick / source_lanes == lane % 2;
      takes_halves &= pick / source_lanes == lane / 2 % 2;
    }
    const bool is_slice = !two_sources && whole_sections && shuffle.lanes < source_lanes;
    const bool only_picks_registers = is_slice && shuffle.bytes() >= target_.register_bytes;
    if (only_picks_registers) return 0;
    if (source_lanes == 1) return 1;  // A broadcast.
    double cost = 1;
    const bool needs_a_blend = !whole_sections && two_sources && !alternates && !takes_halves;
    const bool crosses_sections = !whole_sections && !within_sections;
    if (needs_a_blend) cost += 2;
    if (crosses_sections) cost += ByteSize(shuffle.dtype) >= 4 ? 0.5 : 2;
    return cost * Registers(shuffle);
  }

  const std::vector<Inst>& insts_;
  const VectorTarget& target_;
};

}  // namespace

double BlockCost(const Kernel& kernel, const VectorProgram& program, const VectorTarget& target) {
  const CostModel model(program, target);
  const std::vector<bool> live = program.LiveInsts();
  double cost = 0;
  for (size_t id = 0; id < program.insts.size(); ++id) {
    if (live[id] && program.depths[id] == kernel.loop_count()) cost += model.Of(program.insts[id]);
  }
  for (const VectorProgram::Store& store : program.stores) {
    if (store.depth == kernel.loop_count()) cost += kStoreCost * model.Registers(program.insts[store.value]);
  }
  return cost;
}

}  // namespace bitlathe
