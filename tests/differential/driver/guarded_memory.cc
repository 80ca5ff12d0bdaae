#include "tests/differential/driver/guarded_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "compiler/base/buffer_pool.h"

namespace bitlathe {
namespace {

size_t PageSize() { return sysconf(_SC_PAGESIZE); }

std::atomic<Guard> guard_of_temporaries = Guard::kFront;

}  // namespace

GuardedMemory::GuardedMemory(size_t size, Guard guard)
    : filler_(guard == Guard::kFront ? std::byte{0xA5} : std::byte{0x3C}) {
  const size_t page = PageSize(), rounded = (size + page - 1) / page * page;
  void* mapping = mmap(nullptr, rounded + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  BITLATHE_CHECK(mapping != MAP_FAILED);
  pages_ = {static_cast<std::byte*>(mapping) + page, rounded};
  bytes_ = guard == Guard::kFront ? pages_.first(size) : pages_.last(size);
  BITLATHE_CHECK(mprotect(pages_.data(), rounded, PROT_READ | PROT_WRITE) == 0);
  std::ranges::fill(pages_, filler_);
}

GuardedMemory::~GuardedMemory() {
  const size_t spare = pages_.size() - bytes_.size();
  const auto gap = bytes_.data() == pages_.data() ? pages_.last(spare) : pages_.first(spare);
  if (std::ranges::count(gap, filler_) != spare) {
    std::fputs("a byte outside a buffer was written\n", stderr);
    std::abort();
  }
  munmap(pages_.data() - PageSize(), pages_.size() + 2 * PageSize());
}

void GuardedMemory::MakeReadOnly() const {
  BITLATHE_CHECK(mprotect(pages_.data(), pages_.size(), PROT_READ) == 0);
}

Tensor GuardedTensor(const TensorType& type, Guard guard) {
  const auto memory = std::make_shared<GuardedMemory>(type.byte_size(), guard);
  return {type, memory->data(), memory};
}

void GuardTemporaries(Guard guard) { guard_of_temporaries = guard; }

BufferPool::BufferPool(int64_t /*max_idle_bytes*/) {}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static,performance-unnecessary-value-param)
StatusOr<Tensor> BufferPool::Allocate(TensorType type) { return GuardedTensor(type, guard_of_temporaries); }

int64_t BufferPool::BytesTakenBy(int64_t bytes) { return bytes; }

}  // namespace bitlathe
