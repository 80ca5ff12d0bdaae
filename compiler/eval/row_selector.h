// Finds the k best elements of a row, which may arrive in parts.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "compiler/eval/element_loops.h"

namespace bitlathe {

// Keeps up to 2k candidates and then drops the worse half, so the time is linear in the row, and when k is
// small nearly every block costs a few vector comparisons with the worst that was kept.
// A candidate is made from a key, a position and the element's bits, and the best is the least.
template <typename Keys, typename Candidate>
class RowSelector {
 public:
  static constexpr int64_t kBlock = 32;

  RowSelector(Keys keys, int64_t k) : keys_(keys), k_(k) {}

  // The elements of the positions from `first`, which come after all that were offered before.
  void Offer(const std::byte* elements, int64_t first, int64_t count) {
    const Keys keys = keys_;  // In registers, which no store can alias.
    const auto key_at = [&](int64_t i) { return keys.KeyOf(LoadElement<Key>(elements, i)); };
    const auto add = [&](int64_t i) {
      const auto bits = LoadElement<Key>(elements, i);
      best_.emplace_back(keys.KeyOf(bits), first + i, bits);
    };
    const int64_t capacity = std::max(2 * k_, kBlock);
    best_.reserve(std::min(capacity, first + count));
    int64_t block = 0;
    while (block < count && best_.size() < k_) add(block++);
    if (block == count) return;

    Key worst = worst_ ? *worst_ : KeepK();
    for (; block < count; block += kBlock) {
      Key has_better = block + kBlock > count ? 1 : 0;
      if (has_better == 0) {
        for (int64_t i = 0; i < kBlock; ++i) has_better |= key_at(block + i) < worst ? 1 : 0;
      }
      for (int64_t i = block; has_better != 0 && i < std::min(block + kBlock, count); ++i) {
        if (key_at(i) < worst) add(i);
        if (best_.size() == capacity) worst = KeepK();
      }
    }
    worst_ = worst;
  }

  // For a row that several selectors have shared. Nothing is offered after this.
  void Absorb(const RowSelector& other) {
    best_.insert(best_.end(), other.best_.begin(), other.best_.end());
    if (best_.size() > k_) KeepK();
  }

  // In no order.
  std::vector<Candidate>& Best() {
    if (best_.size() > k_) KeepK();
    return best_;
  }

  void StartAgain() {
    best_.clear();
    worst_.reset();
  }

 private:
  using Key = Keys::Key;

  Key KeepK() {
    std::nth_element(best_.begin(), best_.begin() + k_ - 1, best_.end());
    best_.erase(best_.begin() + k_, best_.end());
    return static_cast<Key>(best_.back().key());
  }

  Keys keys_;
  int64_t k_;
  std::vector<Candidate> best_;
  std::optional<Key> worst_;
};

}  // namespace bitlathe
