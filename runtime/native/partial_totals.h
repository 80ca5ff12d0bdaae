// Lets threads share a reduction that has few results: each piece reduces into a copy of its own.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "compiler/lower/plan.h"

namespace bitlathe {

class PartialTotals {
 public:
  // Whether the results are few, and the order of their terms cannot change them.
  static bool Suits(const Plan& plan, const Launch& launch);

  PartialTotals(const Plan& plan, const Launch& launch, std::span<std::byte* const> buffers, int64_t pieces);

  // Piece 0 gets the real buffers.
  std::vector<std::byte*> BuffersFor(int64_t piece) const;

  // Folds the copies into the real buffers.
  void Combine() const;

 private:
  struct Totals {
    Op combine;
    std::vector<Tensor> of_piece;
  };

  std::span<std::byte* const> buffers_;
  std::map<int, Totals> totals_;  // By buffer.
};

}  // namespace bitlathe
