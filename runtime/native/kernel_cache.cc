#include "runtime/native/kernel_cache.h"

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
  if (std::shared_ptr<const LoadedKernel> kernel = FindLocked(key)) return kernel;
  if (const auto other = loading_.find(key); other != loading_.end()) {
    const std::shared_future<Result> result = other->second;
    lock.unlock();
    return result.get();
  }
  std::promise<Result> promise;
  loading_.emplace(key, promise.get_future());
  lock.unlock();

  Result result;
  try {
    result = load();
  } catch (const std::exception& error) {  // The waiters need an answer too.
    result = absl::InternalError(error.what());
  }
  lock.lock();
  loading_.erase(key);
  if (result.ok()) evicted = InsertLocked({key, *result});
  promise.set_value(result);  // Last, so that a waiter's next Find succeeds.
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

void KernelCache::Clear() {
  Entries dropped;
  const std::scoped_lock lock(mutex_);
  dropped.swap(entries_);
  index_.clear();
  bytes_ = 0;
}

}  // namespace bitlathe
