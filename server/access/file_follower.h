// Notices when secrets are rotated. It compares contents, so it sees a swapped symbolic link, which is how
// Kubernetes updates a volume, as well as an edit.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "proto/wire/credentials.h"

namespace bitlathe::server {

class FileFollower {
 public:
  using Files = std::vector<wire::CredentialFile>;
  using Adopt = std::function<Status(const Files&)>;

  // Calls `adopt` now, and fails if that does. Until destruction, a thread calls it again after each
  // change, and logs the outcome. `subject` names the files in the log.
  static StatusOr<std::unique_ptr<FileFollower>> Start(std::string subject, std::vector<std::string> paths,
                                                       Adopt adopt);

 private:
  FileFollower() = default;
  StatusOr<Files> Read() const;
  void Follow(const std::stop_token& stop, StatusOr<Files> handled) const;

  std::string subject_;
  std::vector<std::string> paths_;
  Adopt adopt_;
  std::jthread thread_;
};

}  // namespace bitlathe::server
