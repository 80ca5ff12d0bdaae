#include "client/cli/owner.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "client/cli/file.h"
#include "proto/wire/messages.h"

namespace bitlathe::cli {
namespace {

constexpr int64_t kMostSecretBytes = 4096;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

StatusOr<std::string> ReadOrMake(const std::filesystem::path& path) {
  if (access(path.c_str(), F_OK) != 0) {
    std::error_code error;
    std::filesystem::create_directories(path.parent_path(), error);
    if (error || chmod(path.parent_path().c_str(), S_IRWXU) != 0) {
      return absl::ErrnoToStatus(error ? error.value() : errno, "cannot make its folder");
    }
    // Linked into place, so that commands that start together agree on one secret.
    const std::string draft = fmt::format("{}.{}", path.string(), getpid());
    BITLATHE_TRY(WriteFile(draft, {wire::UnguessableId()}));
    std::filesystem::create_hard_link(draft, path, error);
    unlink(draft.c_str());
  }
  BITLATHE_ASSIGN(const Tensor file, ReadFile(path, kMostSecretBytes));
  return std::string(AsText(file));
}

}  // namespace

StatusOr<std::string> OwnerSecret() {
  if (std::string given = Variable("BITLATHE_OWNER"); !given.empty()) return given;
  std::string state = Variable("XDG_STATE_HOME");
  if (state.empty()) state = Variable("HOME") + "/.local/state";
  const std::string path = state + "/bitlathe/owner";
  StatusOr<std::string> secret = ReadOrMake(path);
  if (!secret.ok())
    return wire::WithContext(secret.status(), path + " (set BITLATHE_OWNER to do without it)");
  return secret;
}

}  // namespace bitlathe::cli
