#include "server/access/file_follower.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <utility>

#include "runtime/guarded.h"

namespace bitlathe::server {
namespace {

constexpr auto kPeriod = std::chrono::milliseconds(500);

bool IsRegularFile(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

// False if it was cut short.
bool Sleep(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, kPeriod, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace

StatusOr<std::unique_ptr<FileFollower>> FileFollower::Start(std::string subject,
                                                            std::vector<std::string> paths, Adopt adopt) {
  std::unique_ptr<FileFollower> follower(new FileFollower);
  follower->subject_ = std::move(subject);
  follower->paths_ = std::move(paths);
  follower->adopt_ = std::move(adopt);
  BITLATHE_ASSIGN(Files files, follower->Read());
  BITLATHE_TRY(follower->adopt_(files));
  if (std::ranges::all_of(follower->paths_, IsRegularFile)) {  // A pipe can be read only once.
    follower->thread_ =
        std::jthread(std::bind_front(&FileFollower::Follow, follower.get()), std::move(files));
  }
  return follower;
}

StatusOr<FileFollower::Files> FileFollower::Read() const {
  Files files;
  for (const std::string& path : paths_) {
    BITLATHE_ASSIGN(files.emplace_back(), wire::ReadCredentialFile(path));
  }
  return files;
}

void FileFollower::Follow(const std::stop_token& stop, StatusOr<Files> handled) const {
  for (StatusOr<Files> previous = handled; Sleep(stop);) {
    const StatusOr<Files> files = Guarded([&] { return Read(); });
    // Only what reads the same twice running counts: half of a token must never be one.
    if (std::exchange(previous, files) != files || files == handled) continue;
    handled = files;
    const Status status = files.ok() ? Guarded([&] { return adopt_(*files); }) : files.status();
    if (status.ok()) {
      spdlog::info("reloaded the {}", subject_);
    } else {
      spdlog::error("keeping the old {}: {}", subject_, std::string(status.message()));
    }
  }
}

}  // namespace bitlathe::server
