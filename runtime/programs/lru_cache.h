// A map with a budget, which forgets what has gone unused for longest.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace bitlathe {

// Thread-safe. A value that is evicted lives on for those who hold it.
template <typename Value>
class LruCache {
 public:
  LruCache(int64_t max_entries, int64_t max_bytes) : max_entries_(max_entries), max_bytes_(max_bytes) {}

  // Null if there is none.
  std::shared_ptr<Value> Find(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  // Replaces any value under `key`. The newest entry stays even if it alone is past the budget.
  void Insert(std::string key, std::shared_ptr<Value> value, int64_t bytes) {
    Entries added;
    bytes += static_cast<int64_t>(key.size());
    added.push_back({std::move(key), std::move(value), bytes});
    Entries evicted;  // Destroyed after the lock is released.
    const std::scoped_lock lock(mutex_);
    const auto [slot, is_new] = index_.emplace(added.front().key, added.begin());
    if (is_new) {
      entries_.splice(entries_.begin(), added);
    } else {
      Entry& entry = *slot->second;
      entry.value.swap(added.front().value);
      bytes_ -= std::exchange(entry.bytes, bytes);
      entries_.splice(entries_.begin(), entries_, slot->second);
    }
    bytes_ += bytes;
    while (entries_.size() > 1 && (std::ssize(entries_) > max_entries_ || bytes_ > max_bytes_)) {
      bytes_ -= entries_.back().bytes;
      index_.erase(entries_.back().key);
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
  }

  int64_t size() const {
    const std::scoped_lock lock(mutex_);
    return std::ssize(entries_);
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<Value> value;
    int64_t bytes;
  };
  using Entries = std::list<Entry>;

  const int64_t max_entries_;
  const int64_t max_bytes_;
  mutable std::mutex mutex_;
  Entries entries_;  // The most recently used first.
  absl::flat_hash_map<std::string_view, typename Entries::iterator> index_;
  int64_t bytes_ = 0;
};

}  // namespace bitlathe
