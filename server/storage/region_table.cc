#include "server/storage/region_table.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <utility>

#include "proto/wire/mapping.h"
#include "proto/wire/messages.h"

namespace bitlathe::server {
namespace {

// Touching a page past the end of a file is SIGBUS, and so is touching a hole in a hugetlb file when
// the system has no huge page to spare.
StatusOr<int64_t> FixedSize(const wire::Descriptor& file) {
  constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW;
  const int seals = fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & kSeals) != kSeals) {
    return InvalidArgument("a region must be a memfd that is sealed with F_SEAL_SHRINK and F_SEAL_GROW");
  }
  struct statfs system{};
  if (fstatfs(file.get(), &system) != 0 || system.f_type != TMPFS_MAGIC) {
    return InvalidArgument("a region must not be made with MFD_HUGETLB");
  }
  struct stat about{};
  if (fstat(file.get(), &about) != 0 || about.st_size == 0) return InvalidArgument("the region is empty");
  return about.st_size;
}

}  // namespace

StatusOr<std::string> RegionTable::Attach(const wire::Descriptor& file) {
  BITLATHE_ASSIGN(const int64_t size, FixedSize(file));
  const std::scoped_lock lock(mutex_);
  if (size > max_bytes_ - bytes_) {
    return absl::ResourceExhaustedError(fmt::format(
        "no room for {} bytes: regions hold {} of their {} (--max-shared-bytes)", size, bytes_, max_bytes_));
  }
  BITLATHE_ASSIGN(Tensor mapping, wire::MapShared(file, size));
  if (total_ != nullptr) {
    BITLATHE_ASSIGN(Gate::Pass pass, total_->Take(size));
    mapping = Holding(mapping, std::move(pass));
  }
  std::string id = wire::UnguessableId();
  regions_.emplace(id, std::move(mapping));
  bytes_ += size;
  return id;
}

void RegionTable::Detach(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto detached = regions_.extract(id);
  if (!detached.empty()) bytes_ -= detached.mapped().type().byte_size();
  lock.unlock();  // Before the memory is unmapped.
}

StatusOr<Tensor> RegionTable::Find(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = regions_.find(id);
  if (found == regions_.end()) return absl::NotFoundError("no region has this id: attach it again");
  return found->second;
}

int64_t RegionTable::size() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(regions_);
}

int64_t RegionTable::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

}  // namespace bitlathe::server
