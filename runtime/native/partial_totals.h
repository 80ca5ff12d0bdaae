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
  static bool Suits(const Plan& plan, const Launch& launch, int64_t most_results);

  PartialTotals(const Plan& plan, const Launch& launch, std::span<std::byte* const> buffers,
                int64_t round_size);

  // Piece 0 gets the real buffers.
  std::vector<std::byte*> BuffersFor(int64_t piece) const;

  // Folds the copies into the real buffers.
  // Adds a round of pieces to the result, which frees their copies for the next.
  void Combine(int64_t first, int64_t end) const;

 private:
  struct Totals {
    Op combine;
    Tensor result;  // The first piece writes it directly.
    std::vector<Tensor> copies;

    const Tensor& CopyFor(int64_t piece) const { return copies[piece % copies.size()]; }
  };

  std::span<std::byte* const> buffers_;
  std::map<int, Totals> totals_;  // By buffer.
};

}  // namespace bitlathe
