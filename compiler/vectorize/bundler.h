// Turns a list of scalar expressions into the lanes of one vector, as an SLP vectoriser does.
//
// Lanes that do the same thing become one instruction on bundles of their operands, down to the
// loads. So the arms of a stack merge: differing literals become a constant vector, and differing
// loads one table of offsets. A lane that lacks an operation is given its identity, here `>> 0`:
//
//   before   {x[0] & 3, (x[0] >> 2) & 3, x[1] & 3, (x[1] >> 2) & 3}
//   after    (x[{0, 0, 1, 1}] >> {0, 2, 0, 2}) & {3, 3, 3, 3}
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "compiler/vectorize/scalar_body.h"
#include "compiler/vectorize/vector_builder.h"

namespace bitlathe {

// An expression's value in one iteration of the block.
struct Lane {
  ExprId expr;
  int iteration;

  bool operator==(const Lane&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Lane& lane) {
    return H::combine(std::move(state), lane.expr, lane.iteration);
  }
};

// Its lanes have one element type.
using Bundle = std::vector<Lane>;

class Bundler {
 public:
  Bundler(ScalarBody& body, VectorBuilder& builder, bool along_terms)
      : body_(body), builder_(builder), along_terms_(along_terms) {}

  // The bundle is padded to a power of two by repeating its last lane.
  InstId Build(Bundle bundle);

  // The address that a load or a store has in one iteration.
  Address AddressOf(Lane access);

 private:
  InstId BuildNew(const Bundle& bundle);
  InstId BuildAlike(const Bundle& bundle);
  InstId BuildOp(const Bundle& bundle, ExprId lead);
  InstId BuildByKind(const Bundle& bundle, absl::FunctionRef<int(ExprId)> kind_of);
  InstId BuildJoin(const Bundle& bundle);
  InstId BuildParts(const Bundle& bundle);
  InstId BuildIndex(const Bundle& bundle);

  std::optional<InstId> TryAlongTerms(const Bundle& bundle);

  std::optional<InstId> TryLoad(const Bundle& bundle);
  std::optional<InstId> TryByteShuffle(const Bundle& bundle);
  std::optional<InstId> TryLookup(const Bundle& bundle);
  std::optional<InstId> TryRows(const Bundle& bundle);
  InstId BuildGather(const Bundle& bundle);
  InstId RunTimeOffset(Lane access, std::span<const InstId> indices);

  std::optional<ExprId> MergeableLead(const Bundle& bundle) const;
  Bundle OperandsAt(const Bundle& bundle, int position) const;

  ScalarBody& body_;
  VectorBuilder& builder_;
  bool along_terms_;
  absl::flat_hash_map<Bundle, InstId> built_;
  int mixed_bundles_ = 0;
};

}  // namespace bitlathe
