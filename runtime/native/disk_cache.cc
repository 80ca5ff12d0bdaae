#include "runtime/native/disk_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <vector>

#include "compiler/base/sha256.h"

namespace bitlathe {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".kernel";
constexpr size_t kChecksumBytes = 64;
// Listing the folder is slow, so it is trimmed only after this share of its limit has been written.
constexpr int64_t kTrimsForEachFill = 16;

}  // namespace

StatusOr<std::unique_ptr<DiskCache>> DiskCache::Open(const fs::path& folder, std::string fingerprint,
                                                     int64_t max_bytes) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) return nullptr;
  if (!S_ISDIR(status.st_mode))
    return InvalidArgument("the cache folder {} is not a folder", folder.string());
  if ((status.st_mode & S_IWOTH) != 0 || (status.st_uid != geteuid() && status.st_uid != 0)) {
    return InvalidArgument(
        "the cache folder {} holds machine code, but other users can write to it: own it and `chmod o-w` it",
        folder.string());
  }
  return std::make_unique<DiskCache>(folder, std::move(fingerprint), max_bytes);
}

DiskCache::DiskCache(fs::path folder, std::string fingerprint, int64_t max_bytes)
    : folder_(std::move(folder)),
      fingerprint_(std::move(fingerprint)),
      max_bytes_(max_bytes),
      written_since_trim_(max_bytes) {}

std::string DiskCache::EntryName(const std::string& kernel_key) const {
  return Sha256(kernel_key + fingerprint_).append(kExtension);
}

std::optional<std::string> DiskCache::Read(const std::string& kernel_key) const {
  const std::string name = EntryName(kernel_key);
  const fs::path path = folder_ / name;
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error || size <= kChecksumBytes || size > max_bytes_) return std::nullopt;
  std::string entry(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(entry.data(), std::ssize(entry))) return std::nullopt;
  std::string object_file = entry.substr(kChecksumBytes);
  if (!entry.starts_with(Sha256(name + object_file))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return object_file;
}

void DiskCache::Write(const std::string& kernel_key, const std::string& object_file) {
  const std::string name = EntryName(kernel_key);
  // With the same extension, so that Trim also collects what a crash leaves behind.
  const fs::path draft = folder_ / fmt::format("draft-{:x}-{}", std::random_device()(), name);
  std::ofstream file(draft, std::ios::binary);
  file << Sha256(name + object_file) << object_file;
  file.close();
  std::error_code error;
  if (file) fs::rename(draft, folder_ / name, error);
  if (!file || error) fs::remove(draft, error);

  written_since_trim_ += std::ssize(object_file);
  if (written_since_trim_ >= max_bytes_ / kTrimsForEachFill) {
    written_since_trim_ = 0;
    Trim();
  }
}

void DiskCache::Trim() const {
  struct File {
    fs::file_time_type used;
    uintmax_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    if (entry->path().extension() != kExtension) continue;
    std::error_code gone;  // Another process may be trimming too.
    const File file{entry->last_write_time(gone), entry->file_size(gone), entry->path()};
    if (!gone) files.push_back(file);
  }
  std::ranges::sort(files, std::greater(), &File::used);
  uintmax_t kept = 0;
  for (const File& file : files) {
    kept += file.bytes;
    if (kept > max_bytes_ - max_bytes_ / kTrimsForEachFill) fs::remove(file.path, error);
  }
}

}  // namespace bitlathe
