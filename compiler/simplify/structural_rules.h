// Rules that look at shapes, constants or index maps, and so are functions. For x: uint8[20]:
//
//   rule                 before                             after
//   view-of-view         x[2:][::2]                         x[2::2]
//   concat-of-adjacent   np.concatenate([x[:3], x[3:8]])    x[:8]
//   gather-as-view       x[[4, 9, 14]]                      x[4:15:5]
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "compiler/simplify/rewriter.h"

namespace bitlathe {

struct StructuralRule {
  std::string_view name;
  std::optional<Op> op;  // The operation that it looks at, or any.
  // Another node with the same value. It builds nothing unless it applies.
  std::optional<NodeId> (*apply)(Rewriter& rewriter, NodeId id);
};

// In the order in which they are tried. The scalar rules come after the first.
std::span<const StructuralRule> FoldingRules();
std::span<const StructuralRule> KnownValueRules();
std::span<const StructuralRule> ViewRules();
std::span<const StructuralRule> ConcatRules();
std::span<const StructuralRule> UpdateRules();
std::span<const StructuralRule> LookupRules();
// Comes last, when whatever can stay a broadcast has become one.
std::span<const StructuralRule> TensorFoldingRules();

// Whether each element of the result depends on the same element of the operands alone.
inline bool IsPointwise(Op op) { return IsElementwise(op) || op == Op::kRequire; }

}  // namespace bitlathe
