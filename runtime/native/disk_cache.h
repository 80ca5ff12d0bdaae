// Object files that outlive the process. Several processes may share one folder.
//
// An entry is named by the digest of its kernel and of everything else that decides the code, and
// starts with a checksum over that name and the object. So a damaged, foreign or stale entry is a
// miss. A failure to write costs only speed.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "compiler/base/status.h"

namespace bitlathe {

// Thread-safe.
class DiskCache {
 public:
  // Null if the folder cannot be made. Entries are machine code, so this refuses a folder that other
  // users can write to.
  static StatusOr<std::unique_ptr<DiskCache>> Open(const std::filesystem::path& folder,
                                                   std::string fingerprint, int64_t max_bytes);

  DiskCache(std::filesystem::path folder, std::string fingerprint, int64_t max_bytes);

  std::optional<std::string> Read(const std::string& kernel_key) const;
  void Write(const std::string& kernel_key, const std::string& object_file);

 private:
  std::string EntryName(const std::string& kernel_key) const;
  // Removes the least recently used entries until the rest fit.
  void Trim() const;

  std::filesystem::path folder_;
  std::string fingerprint_;
  int64_t max_bytes_;
  std::atomic<int64_t> written_since_trim_;
};

}  // namespace bitlathe
