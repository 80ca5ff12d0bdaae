#include "proto/wire/mapping.h"

#include <linux/mman.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <memory>

namespace bitlathe::wire {
namespace {

constexpr int64_t kHugePage = int64_t{2} << 20;

}  // namespace

int64_t RegionSizeFor(int64_t bytes) {
  if (bytes <= kHugePage / 2) return std::max<int64_t>(bytes, 1);
  return (bytes + kHugePage - 1) / kHugePage * kHugePage;
}

StatusOr<Tensor> MapShared(const Descriptor& file, int64_t size) {
  size_t room = size + kHugePage;
  void* start = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map shared memory");
  std::shared_ptr<void> owner(start, [room](void* reserved) { munmap(reserved, room); });
  std::align(kHugePage, size, start, room);
  if (mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(), 0) == MAP_FAILED) {
    return absl::ErrnoToStatus(errno, "cannot map shared memory");
  }
  madvise(start, size, MADV_HUGEPAGE);
  return Tensor({DType::kUint8, {size}}, static_cast<std::byte*>(start), std::move(owner));
}

void BackWithHugePages(const Tensor& fresh_mapping) {
  // The kernel collapses only ranges that already hold a page.
  const int64_t size = fresh_mapping.type().byte_size() / kHugePage * kHugePage;
  for (int64_t offset = 0; offset < size; offset += kHugePage) fresh_mapping.data()[offset] = std::byte{0};
  madvise(fresh_mapping.data(), size, MADV_COLLAPSE);
}

}  // namespace bitlathe::wire
