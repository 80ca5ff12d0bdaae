// Appends instructions to a vector program, sharing equal ones and hoisting invariant ones.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>

#include "compiler/vectorize/vector_program.h"

namespace bitlathe {

class VectorBuilder {
 public:
  VectorBuilder(const Kernel& kernel, const VectorTarget& target, int step);

  const Kernel& kernel() const { return kernel_; }
  const VectorTarget& target() const { return target_; }
  int step() const { return program_.step; }
  int innermost_depth() const { return kernel_.loop_count(); }
  VectorProgram& program() { return program_; }

  DType dtype(InstId id) const { return program_.insts[id].dtype; }
  int lanes(InstId id) const { return program_.insts[id].lanes; }

  // The bytes that the stream advances for each iteration of the vector loop, if that is baked.
  std::optional<int64_t> StrideOf(int stream) const;
  // The address of a load, a store or a counter in the given iteration of the block.
  Address AddressOf(const ScalarExpr& access, int iteration, InstId run_time_offset) const;

  InstId Add(Inst inst);
  InstId Constant(DType dtype, std::vector<int64_t> lanes);
  InstId Constant(DType dtype, int lanes, Bits bits);
  InstId Load(DType dtype, int lanes, const Address& address);
  // The result has the type of the last operand, or is a bool for a comparison.
  InstId Apply(Op op, absl::InlinedVector<InstId, 3> operands);
  InstId Cast(InstId value, DType dtype);
  InstId Bitcast(InstId value, DType dtype);

  InstId Shuffle(InstId value, std::vector<int64_t> picks);
  // The lanes of `second` are numbered on from those of `first`.
  InstId Shuffle(InstId first, InstId second, std::vector<int64_t> picks);
  InstId Slice(InstId value, int start, int count);
  InstId Splat(InstId one_lane, int count);
  InstId Concat(std::span<const InstId> pieces);

  void NoteObstacle(std::string text) { program_.obstacles.insert(std::move(text)); }

 private:
  int DepthOf(const Inst& inst) const;

  const Kernel& kernel_;
  const VectorTarget& target_;
  VectorProgram program_;
  absl::flat_hash_map<Inst, InstId> ids_;
};

}  // namespace bitlathe
