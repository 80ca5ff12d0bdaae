// A kernel's expressions, with what the vectoriser asks about them again and again.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <span>
#include <tuple>
#include <vector>

#include "compiler/analysis/value_facts.h"
#include "compiler/lower/kernel.h"
#include "compiler/vectorize/byte_sources.h"

namespace bitlathe {

class ScalarBody {
 public:
  explicit ScalarBody(const Kernel& kernel);

  const ScalarExpr& operator[](ExprId id) const { return exprs_[id]; }

  ExprId Literal(DType dtype, Bits bits);
  ExprId Apply(Op op, DType dtype, ExprIds operands);

  // An integer's low 16 bits, as an int16, worked out in that type as far as may be.
  ExprId LowHalfWord(ExprId id);

  // If it is a reduction that may be regrouped, of 4, 8, 16 or more terms that begin side by side in memory,
  // those in the order of their addresses. Otherwise nothing.
  std::span<const ExprId> AdjacentTerms(ExprId id);

  const ValueFacts& FactsOf(ExprId id) const { return facts_[id].values; }
  // Whether it changes along the vector loop.
  bool Varies(ExprId id) const { return facts_[id].varies; }
  // The longest path to a leaf.
  int Height(ExprId id) const { return facts_[id].height; }
  // Expressions with one signature can be lanes of one instruction.
  int Signature(ExprId id) const { return facts_[id].signature; }

  // A load whose run-time index changes along the vector loop.
  bool IsGather(ExprId id) const;
  // The load that this is, or that this zero-extends, unless it is a gather.
  std::optional<ExprId> PlainLoad(ExprId id) const;

  const ByteSources& BytesOf(ExprId id) const { return bytes_[id]; }

  // How alike two expressions are near their roots.
  int Likeness(ExprId a, ExprId b, int levels = 3) const;

  // Lanes for one instruction: enough to fill a register with the narrowest type, but so few that the
  // widest stays in a handful.
  int NaturalLanes(int register_bytes) const;

 private:
  struct Facts {
    bool varies;
    int height;
    int signature;
    ValueFacts values;
    uint64_t structure;  // A hash of its operations, without their literals and offsets.
    ExprId lead;         // The first load beneath it that changes along the vector loop, or -1.
  };

  ExprId Add(const ScalarExpr& expr);
  int SignatureOf(ExprId id);
  ValueFacts ValuesOf(const ScalarExpr& expr) const;
  std::vector<ExprId> FindAdjacentTerms(ExprId id) const;

  const Kernel& kernel_;
  std::deque<ScalarExpr> exprs_;
  std::vector<Facts> facts_;
  std::vector<ByteSources> bytes_;
  absl::flat_hash_map<ScalarExpr, ExprId> added_;
  absl::flat_hash_map<ExprId, ExprId> low_half_words_;
  absl::flat_hash_map<ExprId, std::vector<ExprId>> adjacent_terms_;
  absl::flat_hash_map<std::tuple<ScalarExpr::Kind, Op, DType, int64_t, size_t>, int> signatures_;
  int narrowest_ = 8;
  int widest_ = 1;
};

}  // namespace bitlathe
