#include "client/cli/output_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <optional>
#include <random>
#include <tuple>

namespace bitlathe::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;  // The kernel's limit. Past it, opening the path reports the loop.

std::atomic<const char*> draft_to_remove = nullptr;

void RemoveDraftAndDie(int signal) {
  RemoveDraft();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void RemoveOnSignals(const char* draft) {
  draft_to_remove = draft;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU}) {
    if (std::signal(signal, RemoveDraftAndDie) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // So that the write fails, and says why.
}

Status Failure(const char* what = "cannot write it") { return absl::ErrnoToStatus(errno, what); }

fs::path FolderOf(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// The regular file that `path` leads to, which need not exist. A link in /proc stands for a descriptor
// that someone holds, and so for no name that could be replaced.
std::optional<fs::path> FileToReplace(fs::path path) {
  for (int links = 0; links <= kMaxLinks && path.has_filename(); ++links) {
    std::error_code error;
    const fs::file_type type = fs::symlink_status(path, error).type();
    if (type == fs::file_type::regular || type == fs::file_type::not_found) return path;
    struct statfs folder{};
    if (type != fs::file_type::symlink || statfs(FolderOf(path).c_str(), &folder) != 0 ||
        folder.f_type == PROC_SUPER_MAGIC) {
      break;
    }
    path = FolderOf(path) / fs::read_symlink(path, error);
  }
  return std::nullopt;
}

// Only root can give a file away, and some file systems have no owners or modes, so none of this must
// succeed.
void CopyPermissions(const fs::path& from, const struct stat& old, int to) {
  constexpr const char* kAccessList = "system.posix_acl_access";
  const bool keeps_group = fchown(to, old.st_uid, old.st_gid) == 0 || fchown(to, -1, old.st_gid) == 0;
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), kAccessList, list.data(), list.size());
  std::ignore = size > 0 ? fsetxattr(to, kAccessList, list.data(), size, 0) : fremovexattr(to, kAccessList);
  // Another group gets no more than everyone had.
  const mode_t withheld = keeps_group ? 0 : S_IRWXG & ~(old.st_mode << 3);
  std::ignore = fchmod(to, old.st_mode & ACCESSPERMS & ~withheld);
}

}  // namespace

void RemoveDraft() {
  if (const char* draft = draft_to_remove.load()) unlink(draft);
}

bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

OutputFile::~OutputFile() {
  if (draft_has_name_) unlink(draft_.c_str());
  draft_to_remove = nullptr;
}

Status OutputFile::Open(const std::string& path) {
  if (path == "-") {
    file_ = wire::Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    return file_.is_open() ? OkStatus() : Failure();
  }
  if (std::optional<fs::path> target = FileToReplace(path)) {
    target_ = *std::move(target);
    return OpenDraft();
  }
  file_ = wire::Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file_.is_open()) return Failure();
  // A file behind a descriptor is as the shell left it: empty after `>`, and to be continued after `>>`.
  std::error_code error;
  return fs::is_regular_file(path, error) && lseek(file_.get(), 0, SEEK_END) < 0 ? Failure() : OkStatus();
}

Status OutputFile::OpenDraft() {
  struct stat old{};
  const bool exists = stat(target_.c_str(), &old) == 0;
  if (exists && faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) return Failure();

  std::random_device random;
  const fs::path folder = FolderOf(target_);
  draft_ = folder / fmt::format(".bitlathe-{:08x}{:08x}", random(), random());
  RemoveOnSignals(draft_.c_str());
  // A draft without a name is gone even after SIGKILL, but some file systems, such as NFS, have none.
  const mode_t mode = exists ? 0600 : 0666;
  file_ = wire::Descriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (!file_.is_open()) {
    file_ = wire::Descriptor(open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
    draft_has_name_ = file_.is_open();
  }
  if (!file_.is_open()) return exists ? Failure("cannot write its replacement in its folder") : Failure();
  if (exists) CopyPermissions(target_, old, file_.get());
  return OkStatus();
}

Status OutputFile::Write(std::string_view bytes) {
  return WriteAll(file_.get(), bytes) ? OkStatus() : Failure();
}

Status OutputFile::Commit() {
  if (target_.empty()) return OkStatus();
  // A full disk may show only now, and after a crash the name must not lead to bytes that were never stored.
  std::error_code error;
  if ((draft_has_name_ || fs::exists(target_, error)) && fsync(file_.get()) != 0) return Failure();
  if (!draft_has_name_) {
    const std::string nameless = fmt::format("/proc/self/fd/{}", file_.get());
    if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      return Failure();
    draft_has_name_ = true;
  }
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) return Failure("cannot replace it");
  draft_has_name_ = false;
  return OkStatus();
}

}  // namespace bitlathe::cli
