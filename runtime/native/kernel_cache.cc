#include "runtime/native/kernel_cache.h"

#include <absl/cleanup/cleanup.h>

#include "runtime/threads/wait.h"

namespace bitlathe {

std::shared_ptr<const LoadedKernel> KernelCache::Find(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  return FindLocked(key);
}

std::shared_ptr<const LoadedKernel> KernelCache::FindLocked(const std::string& key) {
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return entries_.front().kernel;
}

KernelCache::Result KernelCache::FindOrLoad(const std::string& key, absl::FunctionRef<Result()> load) {
  Entries evicted;
  std::unique_lock lock(mutex_);
  WaitAtCheckpoints(load_ended_, lock, [&] { return !loading_.contains(key); });
  if (std::shared_ptr<const LoadedKernel> kernel = FindLocked(key)) return kernel;

  loading_.insert(key);
  const absl::Cleanup end_load = [&] {
    if (!lock.owns_lock()) lock.lock();
    loading_.erase(key);
    load_ended_.notify_all();
  };
  lock.unlock();
  Result result = load();
  lock.lock();
  if (result.ok()) evicted = InsertLocked({key, *result});
  return result;
}

KernelCache::Entries KernelCache::InsertLocked(Entry entry) {
  bytes_ += entry.kernel->mapped_bytes;
  entries_.push_front(std::move(entry));
  index_.emplace(entries_.front().key, entries_.begin());
  Entries evicted;
  while (!entries_.empty() && (std::ssize(entries_) > max_kernels_ || bytes_ > max_bytes_)) {
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    index_.erase(evicted.back().key);
    bytes_ -= evicted.back().kernel->mapped_bytes;
    ++evictions_;
  }
  return evicted;
}

KernelCache::Usage KernelCache::usage() const {
  const std::scoped_lock lock(mutex_);
  return {std::ssize(entries_), bytes_, evictions_};
}

}  // namespace bitlathe
