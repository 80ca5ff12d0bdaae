// Known bits and ranges of integer and bool nodes, found in one pass from the inputs to the outputs.
// For x: uint8, with ? for a bit that is not known:
//
//   wide = x.astype(np.uint16)     00000000 ????????     0 to 255
//   high = wide << 2               000000?? ??????00     0 to 1020
//   high | 1                       000000?? ??????01     1 to 1021
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/graph.h"

namespace bitlathe {

// What holds for every element of a node. Of a float, nothing is known.
struct ValueFacts {
  Bits known_zeros = 0;
  Bits known_ones = 0;
  __int128 min = 0;  // Inclusive, in the type's own signedness.
  __int128 max = 0;

  static ValueFacts Unknown(DType type);
  static ValueFacts Exactly(DType type, Bits bits);
  // Of the numbers from `low` to `high`, once they have wrapped into the type.
  static ValueFacts Between(DType type, __int128 low, __int128 high);
  static ValueFacts WithBits(DType type, Bits zeros, Bits ones);

  // The one value that is possible, if there is only one.
  std::optional<Bits> OnlyValue(DType type) const;
  bool FitsIn(DType type) const;
  bool Admits(DType type, Bits bits) const;
};

// The number that an integer or bool element stands for.
constexpr __int128 NumberOf(DType type, Bits bits) {
  return IsSigned(type) ? __int128{IntegerValue(type, bits)} : __int128{bits};
}

// What holds of a value that has one set of facts or the other, and of one that has both.
ValueFacts Either(const ValueFacts& a, const ValueFacts& b);
ValueFacts Both(DType type, const ValueFacts& a, const ValueFacts& b);

// The counterpart of Evaluate. `operand_type` is the type of the last operand.
ValueFacts ElementwiseFacts(Op op, DType result_type, DType operand_type,
                            std::span<const ValueFacts> operands);

// The facts of one node, given those of the nodes before it.
ValueFacts FactsOfNode(const Graph& graph, NodeId id, std::span<const ValueFacts> earlier);

// One entry for each node. Facts that follow from a kRequire hold only if the request succeeds: code
// that runs on after a failed check must not rely on them to stay in bounds.
std::vector<ValueFacts> AnalyzeValues(const Graph& graph);

}  // namespace bitlathe
